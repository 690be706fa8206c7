// No span is ever the active one: each is given its parent. Tracking a context through every promise
// would slow the whole process down.
// Frequent spans get their attributes after the start, since those given to it are copied three times.
import {
  ROOT_CONTEXT,
  SpanStatusCode,
  trace,
  TraceFlags,
  type Attributes,
  type Context,
  type Span,
  type SpanOptions,
} from '@opentelemetry/api';
import type { TraceContext } from '@reeve/contracts';
import { newSpanId, newTraceId } from './ids';

export type SpanIds = Pick<TraceContext, 'traceId' | 'spanId'>;

interface IdGenerator {
  generateTraceId(): string;
  generateSpanId(): string;
}

export const tracer = trace.getTracer('reeve');

let isOn = false;
/** Set only during one synchronous `startSpan`. */
let chosen: SpanIds | undefined;

/** While this is false, nothing should be computed for a span. */
export function isTracing(): boolean {
  return isOn;
}

/** Gives the generator that the SDK must use for `startSpanAs` to work. */
export function switchTracingOn(): IdGenerator {
  isOn = true;
  return {
    generateTraceId: () => chosen?.traceId ?? newTraceId(),
    generateSpanId: () => chosen?.spanId ?? newSpanId(),
  };
}

/** Starts a span whose id others know already, so that any process can be the one to record it. */
export function startSpanAs(
  ids: SpanIds,
  name: string,
  options: SpanOptions,
  parent: Context,
): Span {
  chosen = ids;
  try {
    return tracer.startSpan(name, options, parent);
  } finally {
    chosen = undefined;
  }
}

/** A context whose spans are children of a span that is known only by its id. */
export function contextOf({ traceId, spanId, sampled }: TraceContext): Context {
  const traceFlags = sampled ? TraceFlags.SAMPLED : TraceFlags.NONE;
  return trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId, traceFlags, isRemote: true });
}

/** `type` is a class or a code. An error's own message may quote content. */
export function markFailed(span: Span, type: string): void {
  span.setAttribute('error.type', type);
  // Zipkin's format shows an error only if it has a message.
  span.setStatus({ code: SpanStatusCode.ERROR, message: type });
}

export function messagingAttributes(queue: string, message: number): Attributes {
  return {
    'messaging.system': 'nats',
    'messaging.destination.name': queue,
    'messaging.message.id': String(message),
  };
}
