export { Client, type FollowOptions } from './client';
export type { EventFeed, FedEvent } from './event-feed';
export type { LoggedEvent } from '@reeve/contracts';
export { StatusIndex } from './status-index';
