export { probeRemoteAgent } from './a2a';
export { Servers } from './mcp/servers';
export { connectOverHttp, listModels } from './model/connect';
export { ProviderFailure } from './model/provider';
export { Worker } from './worker';
