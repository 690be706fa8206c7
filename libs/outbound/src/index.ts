export { outboundFetch, throughProxy } from './fetch';
export { nodeAgentOf } from './node-agent';
export { proxyFor } from './proxy';
export { causeOf, readBounded, retryAfterOf, whyUnreached } from './responses';
