// TSUKA's characters are Reeve's roles, and its roles are Reeve's skills.
import { type JsonObject, ReasoningEffort } from '@reeve/contracts';
import type { SourceValue } from '../source-value';
import { Names, roleNames } from '../names';
import type { Sources } from '../sources';
import { paragraphsOf, WITHOUT_TOOLS } from '../system';
import { type Library, stemOf } from './library';
import { ASKED_FOR, toolsIn } from './tools';

function effortIn(entry: SourceValue): string | undefined {
  return entry.get('reasoningEffort').oneOf(...ReasoningEffort.options);
}

/** Reeve starts a role in its first skill. */
function skillsOf(character: SourceValue): SourceValue[] {
  const single = character.get('role');
  const listed = character.get('roles', 'role').list();
  if (listed.some(({ value }) => value === single.value)) single.take();

  const active = character.get('activeRole');
  const first = listed.find(({ value }) => value === active.value);
  if (!first) return listed;
  active.take();
  return [first, ...listed.filter((entry) => entry !== first)];
}

export class Cast {
  readonly roles: Record<string, JsonObject> = {};
  private readonly skills: JsonObject = {};
  private readonly traits: JsonObject = {};
  private readonly names = {
    characters: roleNames(),
    roles: new Names('skill'),
    traits: new Names('trait'),
  };
  /** What each file became. */
  private readonly converted = new Map<string, string>();
  private readonly granted = new Set<string>();

  constructor(
    private readonly library: Library,
    private readonly sources: Sources,
  ) {}

  settings(): JsonObject {
    const asked = ASKED_FOR.filter((tool) => this.granted.has(tool));
    const tools = Object.fromEntries(asked.map((tool) => [tool, { approval: true }]));
    return { roles: this.roles, skills: this.skills, traits: this.traits, tools };
  }

  /** The role of the character that an entry names. */
  async member(reference: SourceValue): Promise<string> {
    const wanted = reference.requiredText();
    const file = await this.library.findCharacter(wanted);
    if (file !== undefined) return this.character(file);

    reference.warn('There is no such file in characters/, so a model without tools stands in.');
    const name = this.converted.get(wanted) ?? this.names.characters.unique(wanted, reference);
    this.converted.set(wanted, name);
    this.roles[name] = { prompt: paragraphsOf(`You are ${wanted}.`, WITHOUT_TOOLS) };
    return name;
  }

  character(file: string): Promise<string> {
    return this.once('characters', file, async (character, name) => {
      const skills: string[] = [];
      for (const entry of skillsOf(character)) {
        const found = this.fileOf('roles', entry);
        if (found !== undefined) skills.push(await this.skill(found));
      }
      const trait = this.fileOf('traits', character.get('trait'));
      const displayName = character.get('aiName').text();

      this.roles[name] = {
        displayName,
        description: character.get('description').text(),
        prompt: `You are ${displayName ?? name}.`,
        skills: [...new Set(skills)],
        trait: trait && (await this.trait(trait)),
        reasoningEffort: effortIn(character),
      };
    });
  }

  skill(file: string): Promise<string> {
    return this.once('roles', file, (role, name) => {
      const tools = toolsIn(role.get('allowedTools'));
      for (const tool of tools) this.granted.add(tool);
      this.skills[name] = {
        description: role.get('description').text(),
        prompt: role.get('systemPrompt').requiredText(),
        tools,
        reasoningEffort: effortIn(role),
      };
    });
  }

  trait(file: string): Promise<string> {
    return this.once('traits', file, (trait, name) => {
      this.traits[name] = trait.get('prompt').requiredText();
    });
  }

  private fileOf(shelf: 'roles' | 'traits', reference: SourceValue): string | undefined {
    const name = reference.text();
    if (name === undefined) return undefined;

    const file = this.library.find(shelf, name);
    if (file === undefined) {
      reference.warn(`There is no such file in ${shelf}/, so it is left out.`);
    }
    return file;
  }

  private async once(
    shelf: keyof Cast['names'],
    file: string,
    convert: (root: SourceValue, name: string) => void | Promise<void>,
  ): Promise<string> {
    const known = this.converted.get(file);
    if (known !== undefined) return known;

    const root = await this.sources.open(file);
    const name = this.names[shelf].unique(stemOf(file), root);
    if (root.get('name').value === stemOf(file)) root.get('name').take();
    this.converted.set(file, name);
    await convert(root, name);
    return name;
  }
}
