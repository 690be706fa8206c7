import { isObject, type JsonObject } from '@reeve/contracts';
import type { SourceValue } from '../source-value';
import type { Sources } from '../sources';
import type { Draft, System } from '../system';
import { Cast } from './cast';
import { addSteps } from './control';
import { outlineOfGraph } from './graph';
import { workflowOf } from './includes';
import { type Outline, outlineOfFlow } from './loop';
import { routeOf } from './route';
import { isIdiom } from './steps';
import { Tasks } from './tasks';

function recognises(value: unknown): boolean {
  if (!isObject(value)) return false;
  return Array.isArray(value.steps) || ('include' in value && 'edges' in value);
}

function settingsOf({ before, loop }: Outline, cast: Cast): JsonObject {
  const { roles, schemas } = cast;
  const tasks = new Tasks(cast);
  addSteps(tasks, before, !loop);
  if (!loop) return { schemas, roles, tasks: tasks.list };

  const isTeams = tasks.list.length === 0;
  const { coordinator, pattern, graphs } = routeOf(loop, cast, isTeams);
  if (isTeams) return { pattern, coordinator, schemas, roles, tasks: graphs };
  tasks.addPattern(pattern);
  return { coordinator, schemas, roles, tasks: tasks.list };
}

/** teff must be told of the state's shape, and of values that start as nothing. Reeve need not. */
function takeDeclarations(state: SourceValue): void {
  for (const [, value] of state.get('initial').pairs()) {
    if (value.value === 0) value.take();
  }
  const messages = state.get('schema').get('messages');
  if (isObject(messages.value) && messages.value.reducer === 'append') messages.take();
}

async function convert(root: SourceValue, sources: Sources): Promise<Draft> {
  const workflow = await workflowOf(root, sources);
  const isFlow = workflow.steps.some(({ whole }) => isIdiom(whole));
  const outline = isFlow ? outlineOfFlow(workflow.steps) : outlineOfGraph(workflow);

  const cast = new Cast(root);
  const settings = settingsOf(outline, cast);
  if (Object.keys(cast.roles).length === 0) {
    root
      .get('steps')
      .fail('No step that Reeve can follow calls a model, so there is no team here.');
  }
  takeDeclarations(root.get('state'));

  const description = root.get('description').text();
  return { name: root.get('name').text(), description, models: cast.models, settings };
}

export const teff: System = { name: 'teff', recognises, convert };
