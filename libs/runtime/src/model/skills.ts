import { isObject, type RoleSkill, type Role, type ToolDescription } from '@reeve/contracts';
import { grantsTool, narrowTools } from '@reeve/engine';
import { CallError } from '../errors';
import type { Session } from '../session';
import type { Toolbox } from '../toolbox';

const SWITCH_TOOL = 'switch_skill';

/**
 * Which of its skills a role is in. A switch is stored only as part of a model's turn, and a
 * redelivery comes to the same skill by playing the turns again.
 */
export class Skills {
  readonly #repertoire: RoleSkill[];
  #current?: RoleSkill;

  constructor(
    private readonly session: Session,
    private readonly toolbox: Toolbox,
  ) {
    // A task that is to use no tools, such as a turn in a debate, stays in the first skill.
    const isToolless = session.assignment.grants?.length === 0;
    this.#repertoire = isToolless ? [] : (session.role.repertoire ?? []);
    const [first] = this.#repertoire;
    if (first) this.#enter(first);
  }

  get current(): Pick<Role, 'prompt' | 'reasoningEffort'> {
    return this.#current ?? this.session.role;
  }

  /** What a role with several skills is offered. */
  get switchTools(): ToolDescription[] {
    if (!this.#current) return [];

    const lines = this.#repertoire.map(({ name, description }) =>
      description === undefined ? `- ${name}` : `- ${name}: ${description}`,
    );
    const skill = { type: 'string', enum: this.#repertoire.map(({ name }) => name) };
    return [
      {
        name: SWITCH_TOOL,
        description: `Changes your instructions and tools to those of another skill. You are in ${this.#current.name}. Your skills:\n${lines.join('\n')}`,
        input: { type: 'object', required: ['skill'], properties: { skill } },
      },
    ];
  }

  isSwitch(tool: string): boolean {
    return tool === SWITCH_TOOL && this.#current !== undefined;
  }

  /** The reply has no ref, since a switch is evidence of nothing. */
  switchTo(args: unknown): string {
    const skill = this.#repertoire.find(({ name }) => isObject(args) && name === args.skill);
    if (!skill) {
      const names = this.#repertoire.map(({ name }) => name);
      throw new CallError(`Give "skill" as one of ${names.join(', ')}.`, 'invalid');
    }
    this.#enter(skill);
    return JSON.stringify({ value: `You are now in the skill ${skill.name}.` });
  }

  #enter(skill: RoleSkill): void {
    const { team, assignment } = this.session;
    this.#current = skill;
    const granted = this.toolbox.granted.map(({ name }) => name);
    this.toolbox.withhold(
      narrowTools(granted, assignment.allowedTools).filter(
        (tool) => !grantsTool(team, skill.tools, tool),
      ),
      `is not a tool of the skill ${skill.name}. Call ${SWITCH_TOOL} first.`,
    );
  }
}
