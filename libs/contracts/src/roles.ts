import { z } from 'zod';

export const STALL_CAUSES = [
  'bus_full',
  'bus_silent',
  'disk_failed',
  'queue_refused',
  'log_gone',
  'outdated_worker',
] as const;

/** Why a process cannot work. The message ends with a remedy. */
export const Stall = z.object({ cause: z.enum(STALL_CAUSES), message: z.string() });
export type Stall = z.infer<typeof Stall>;

/** A call to a tool, a model or a server that has gone unanswered for a while. */
export const SlowCall = z.object({
  runId: z.string(),
  taskId: z.string(),
  /** A tool's name, or such as `Model "default"`. */
  to: z.string(),
  /** The start of a tool's arguments, without secrets and redacted values. */
  args: z.string().optional(),
  since: z.number(),
});
export type SlowCall = z.infer<typeof SlowCall>;

/** What a worker or a supervisor says of itself at a roll call. */
export const Replica = z.object({
  host: z.string(),
  pid: z.int(),
  teamVersion: z.string(),
  /** The assignments or runs in its hands, and the most that it takes. */
  busy: z.int(),
  concurrency: z.int(),
  /** A later release may know more causes. */
  stalls: z.array(Stall.extend({ cause: z.string() })).optional(),
  /** Of a worker: its role's model and the fallbacks of that, and its oldest slow calls. */
  models: z.array(z.string()).optional(),
  slowCalls: z.array(SlowCall).optional(),
  /** Of a supervisor, by role: the assignments that it keeps back until a breaker lets them pass. */
  held: z.record(z.string(), z.int()).optional(),
  /** The same, for those that wait in its line until the role's queue is shorter. */
  inLine: z.record(z.string(), z.int()).optional(),
});
export type Replica = z.infer<typeof Replica>;

/** What an autoscaler adds up. Work that waits for a person is in neither. */
export const QueueDepth = z.object({ queued: z.int(), running: z.int() });
export type QueueDepth = z.infer<typeof QueueDepth>;

/** One line of `reeve roles`. */
export const RoleStatus = QueueDepth.extend({
  role: z.string(),
  replicas: z.int(),
  /** The replicas whose team version has been superseded. They take no work of a later one. */
  outdated: z.int(),
  /** The part of `queued` that waits behind a breaker. */
  held: z.int(),
  /** Why open breakers keep its work from going on, and when the first lets a trial through. */
  blocked: z.object({ reason: z.string(), until: z.number() }).optional(),
  workers: z.array(Replica),
});
export type RoleStatus = z.infer<typeof RoleStatus>;
