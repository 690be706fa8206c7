// One graph in the caller's process.
import { setMaxListeners } from 'node:events';
import {
  Annotation,
  type BaseCheckpointSaver,
  END,
  MemorySaver,
  Send,
  START,
  StateGraph,
} from '@langchain/langgraph';
import type { System } from '../lib/system';
import { doPart, joinParts } from '../team/tasks.mjs';
import { inNewThread, startSaver } from './langgraph-saver';

// The parts of a wide goal all listen to one abort signal.
setMaxListeners(0);

const Goal = Annotation.Root({
  width: Annotation<number>(),
  parts: Annotation<object[]>({ reducer: (kept, added) => kept.concat(added), default: () => [] }),
  output: Annotation<{ joined: number }>(),
});

function sendParts({ width }: typeof Goal.State): Send[] {
  return Array.from({ length: width }, (_, index) => new Send('part', { index }));
}

function fanOutOn(checkpointer: BaseCheckpointSaver): System['fanOut'] {
  const graph = new StateGraph(Goal)
    .addNode('part', async ({ index }: { index: number }) => ({ parts: [await doPart(index)] }))
    .addNode('join', async ({ parts }) => ({ output: await joinParts(parts) }))
    .addConditionalEdges(START, sendParts)
    .addEdge('part', 'join')
    .addEdge('join', END)
    .compile({ checkpointer });

  return async (width) => {
    const { output } = await graph.invoke({ width }, inNewThread());
    return output;
  };
}

export async function startOnPostgres(fsync: boolean): Promise<System> {
  const { saver, ...running } = await startSaver(fsync);
  return { ...running, fanOut: fanOutOn(saver) };
}

/** Not durable: it shows what the graph alone costs. */
export function startInMemory(): System {
  return { processes: {}, fanOut: fanOutOn(new MemorySaver()), stop: () => Promise.resolve() };
}
