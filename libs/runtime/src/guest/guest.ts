import { modelsOf, preview, type HandlerContext } from '@reeve/contracts';
import { usesModel } from '@reeve/engine';
import { AttemptFailure, teamChanged } from '../errors';
import type { Means } from '../performers/performer';
import type { Session } from '../session';
import { passExpired, type Admit, type GuestRequest, type Pass } from './gateway';
import type { ModelEndpoint } from './model-endpoint';
import { Relay } from './relay';

export function hasModel({ role, assignment }: Session): boolean {
  return usesModel(role, assignment);
}

/** The code of a handler, and whatever agent it runs, as one delivery's endpoints serve it. */
export class Guest {
  readonly relay: Relay;
  /** Why its latest request to the model failed, if it did. */
  failure?: AttemptFailure;
  #pass?: Pass;
  #endpoint?: Promise<ModelEndpoint>;
  #hasLeft = false;

  constructor(
    private readonly session: Session,
    private readonly means: Means,
    private readonly admit: Admit,
  ) {
    this.relay = new Relay(session, means.calls);
  }

  get model(): HandlerContext['model'] {
    const name = this.#modelName();
    const { origin, token } = this.#ownPass();
    return { baseUrl: `${origin}/v1`, apiKey: token, name };
  }

  get mcp(): HandlerContext['mcp'] {
    const { origin, token } = this.#ownPass();
    return { url: `${origin}/mcp`, token };
  }

  async leave(): Promise<void> {
    this.#hasLeft = true;
    this.#pass?.revoke();
    await this.relay.settled();
  }

  #modelName(): string {
    const { assignment, deployed, role } = this.session;
    if (!hasModel(this.session)) {
      throw new AttemptFailure(
        `Role ${preview(assignment.workerRole)} has no model. Add "model: default" to it, or name another of the team's models.`,
        'hopeless',
      );
    }
    const chain = modelsOf(deployed.models, role);
    if (chain.length === 0) throw teamChanged(`model ${role.model}`);
    return chain.find(({ model }) => model !== '')?.model ?? '';
  }

  #ownPass(): Pass {
    if (this.#pass) return this.#pass;
    const pass = (this.#pass = this.admit((request) => this.#serve(request)));
    if (this.#hasLeft) pass.revoke();
    void this.session.life.interrupted.then(() => pass.revoke());
    return pass;
  }

  async #serve(request: GuestRequest): Promise<Response> {
    try {
      return await this.#route(request);
    } catch (error) {
      if (this.session.life.isOver) return passExpired();
      if (error instanceof AttemptFailure) this.failure = error;
      throw error;
    }
  }

  /** Most handlers use no endpoint, so each is loaded on use. */
  async #route(request: GuestRequest): Promise<Response> {
    const { method, path } = request;
    if (path === '/mcp') {
      const { serveMcp } = await import('./mcp-endpoint');
      return serveMcp(this.session, this.relay, request);
    }
    const id = this.#modelName();
    if (method === 'GET' && path === '/v1/models') {
      return Response.json({
        object: 'list',
        data: [{ id, object: 'model', created: 0, owned_by: 'reeve' }],
      });
    }
    this.#endpoint ??= import('./model-endpoint').then(
      ({ ModelEndpoint }) => new ModelEndpoint(this.session, this.means.complete, this.relay, id),
    );
    const answer = await (await this.#endpoint).serve(request);
    if (answer.ok) this.failure = undefined;
    return answer;
  }
}
