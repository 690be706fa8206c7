export { Client } from './client';
export type { EventFeed } from './event-feed';
export type { FollowOptions } from './following';
export { StatusIndex } from './status-index';
export { roleStatuses } from './roles';
