// One graph in the caller's process, which goes back and forth between a model's node and a tools' node.
import { Annotation, END, START, StateGraph } from '@langchain/langgraph';
import type { Agent } from '../lib/system';
import { callsIn, type Message, modelAt, openingFor, runTool } from './agent-loop';
import { inNewThread, startSaver } from './langgraph-saver';

const State = Annotation.Root({
  messages: Annotation<Message[]>({
    reducer: (kept, added) => kept.concat(added),
    default: () => [],
  }),
});

function openCalls({ messages }: typeof State.State) {
  return callsIn(messages.at(-1)!);
}

export async function startAgent(modelUrl: string): Promise<Agent> {
  const askModel = modelAt(modelUrl);
  const { saver, ...running } = await startSaver(true);
  const graph = new StateGraph(State)
    .addNode('model', async ({ messages }) => ({ messages: [await askModel(messages)] }))
    .addNode('tools', async (state) => ({
      messages: await Promise.all(openCalls(state).map((call) => runTool(call, state.messages))),
    }))
    .addEdge(START, 'model')
    .addConditionalEdges('model', (state) => (openCalls(state).length > 0 ? 'tools' : END))
    .addEdge('tools', 'model')
    .compile({ checkpointer: saver });

  return {
    ...running,
    async settle(ticket) {
      const { messages } = await graph.invoke({ messages: openingFor(ticket) }, inNewThread());
      return messages.at(-1)!.content as string;
    },
  };
}
