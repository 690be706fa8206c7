import { describe, expect, it } from 'vitest';
import { checkRoleReads, checkTasks } from '..';
import { given, teamOf } from '../test/history';
import { led } from '../test/led-history';

const input = { path: 'out/{{goal}}.json' };
const clerk = (fields) => ({ clerk: { handler: 'work', ...fields } });

describe("templates in a role's criteria and in checks", () => {
  it('are filled in once, apart from those in a command', () => {
    const roles = clerk({
      acceptanceCriteria: ['Write {{input.path}}, not \\{{this}}.'],
      checks: ['polite', { fileExists: '{{input.path}}' }, { command: 'cat {{input.path}}' }],
    });
    const tasks = [{ id: 'write', checks: [{ jsonValid: './{{input.path}}' }] }];
    expect(given({ roles, tasks }, { input }).assignment('write')).toMatchObject({
      acceptanceCriteria: ['Write out/{{goal}}.json, not {{this}}.'],
      checks: [
        'polite',
        { fileExists: input.path },
        { command: 'cat {{input.path}}' },
        { jsonValid: `./${input.path}` },
      ],
    });
  });

  it('read an item, and a dependency that nothing else reads', () => {
    const roles = {
      ...clerk(),
      writer: { handler: 'work', checks: [{ fileExists: '{{site.folder}}/{{item}}' }] },
    };
    const tasks = [
      { id: 'site' },
      { id: 'write', role: 'writer', dependsOn: ['site'], forEach: ['a'] },
    ];
    const run = given({ roles, tasks }).reports('site', { folder: 'out' });
    expect(run.assignment('write[0]').checks).toEqual([{ fileExists: 'out/a' }]);
  });

  it('are filled in for a planned task, whose own text stays as it is, or else fail it', () => {
    const roles = { critic: { handler: 'work', acceptanceCriteria: ['See {{input.path}}'] } };
    const tasks = [
      { id: 'check', role: 'critic', objective: 'Go.', acceptanceCriteria: ['{{goal}}'] },
    ];
    const planned = (goal) => led({ roles }, goal).reports('@plan', { tasks });
    expect(planned({ input }).assignment('check').acceptanceCriteria).toEqual([
      `See ${input.path}`,
      '{{goal}}',
    ]);
    expect(planned({}).task('check').reason).toContain('{{input.path}} has no value');
  });

  it('may read only the goal and its input in a role that no task names', () => {
    const criteria = ['See {{input.path}}', 'Keep {{name}}'];
    const team = teamOf({ roles: clerk({ acceptanceCriteria: criteria }), tasks: [] });
    expect(checkRoleReads(team, 'clerk')).toEqual([
      { path: [], message: expect.stringMatching(/^"name" cannot be read in role clerk/) },
    ]);
  });

  it('are refused beforehand if they read what a declared task is not given', () => {
    const team = teamOf({
      roles: clerk({ acceptanceCriteria: ['{{order.total}}'], checks: [{ command: '{{x}}' }] }),
      tasks: [{ id: 'pay', checks: [{ fileExists: '{{item}}' }] }],
    });
    expect(checkTasks(team, team.tasks)).toEqual([
      { path: [0, 'checks'], message: expect.stringContaining('Only a forEach task has one') },
      { path: [0, 'role'], message: expect.stringContaining('in role clerk reads "order"') },
    ]);
  });
});
