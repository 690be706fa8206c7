export { joinStack, type JoinOptions, type Stack } from './join';
export { obtainNatsServer, OLDEST_SUPPORTED_VERSION } from './nats-server/obtain';
export { versionOf } from './nats-server/version';
