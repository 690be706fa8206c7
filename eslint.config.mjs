import js from '@eslint/js';
import nx from '@nx/eslint-plugin';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

/** What each project may import. Imports point inward, and services never import each other. */
const MAY_IMPORT = {
  contracts: [],
  engine: ['contracts'],
  markers: ['contracts'],
  bus: ['contracts', 'engine', 'markers'],
  guests: ['contracts'],
  team: ['contracts', 'engine', 'define', 'guests', 'outbound'],
  'task-trees': ['contracts', 'engine'],
  importers: ['contracts', 'engine', 'team', 'task-trees'],
  evaluation: ['contracts', 'engine', 'runtime', 'client'],
  deployment: ['contracts', 'engine', 'bus', 'team'],
  telemetry: ['contracts'],
  workspace: ['contracts'],
  outbound: ['contracts'],
  runtime: [
    'contracts',
    'engine',
    'bus',
    'telemetry',
    'workspace',
    'outbound',
    'guests',
    'markers',
  ],
  client: ['contracts', 'engine', 'bus', 'workspace'],
  service: ['contracts', 'bus', 'telemetry', 'outbound'],
  stack: ['contracts', 'bus', 'outbound'],
  define: ['contracts'],
  testing: ['contracts'],
  sdk: ['contracts', 'define', 'bus', 'team', 'runtime', 'client', 'stack', 'supervisor'],
  supervisor: [
    'contracts',
    'engine',
    'bus',
    'telemetry',
    'service',
    'task-trees',
    'markers',
    'client',
    'workspace',
    'outbound',
  ],
  workers: ['contracts', 'engine', 'bus', 'runtime', 'service'],
  console: ['contracts'],
  cli: [
    'contracts',
    'engine',
    'bus',
    'team',
    'guests',
    'importers',
    'evaluation',
    'deployment',
    'runtime',
    'client',
    'stack',
    'supervisor',
    'workers',
    'workspace',
    'outbound',
  ],
};

/** Libraries that only some projects may touch. */
const IMPORTED_ONLY_BY = {
  nats: ['bus'],
  openai: ['runtime'],
  '@anthropic-ai/sdk*': ['runtime'],
  undici: ['outbound'],
  '@nestjs/*': ['service', 'supervisor', 'workers'],
};

const depConstraints = Object.entries(MAY_IMPORT).map(([project, allowed]) => ({
  sourceTag: project,
  onlyDependOnLibsWithTags: allowed,
  bannedExternalImports: Object.keys(IMPORTED_ONLY_BY).filter(
    (library) => !IMPORTED_ONLY_BY[library].includes(project),
  ),
}));

const TESTS = ['**/*.test.ts', '**/test/**'];
/** The reader itself, and files whose JSON gives no value to a user, a model or a tool. */
const MAY_ROUND = [
  'libs/contracts/src/json.ts',
  'libs/runtime/src/built-in/checks.ts',
  // It marks long numbers first.
  'libs/runtime/src/guest/mcp-endpoint.ts',
  // It rounds on purpose, to recognise what a framework has rounded.
  'libs/runtime/src/guest/relay.ts',
  'libs/workspace/src/snapshot.ts',
  'services/supervisor/src/http/rest/openapi.ts',
  'apps/cli/src/installation.ts',
  'apps/cli/src/views/service-log.ts',
];
const IMPURE = 'The engine is pure: time, ids and outside state arrive as input.';

export default defineConfig(
  { ignores: ['dist', '.nx', '**/.reeve'] },
  js.configs.recommended,
  typescript.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: {
      curly: ['error', 'multi-line'],
      eqeqeq: 'error',
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
    },
  },
  { files: ['**/*.cjs'], rules: { '@typescript-eslint/no-require-imports': 'off' } },
  {
    files: ['{libs,services,apps,examples}/**/*.{ts,tsx}'],
    // That example's packages are not installed here, so its types are unknown.
    ignores: [...TESTS, 'examples/own-agents/**'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
    },
  },
  {
    files: ['{libs,services,apps}/**/*.{ts,tsx}'],
    ignores: TESTS,
    plugins: { '@nx': nx },
    rules: { '@nx/enforce-module-boundaries': ['error', { depConstraints }] },
  },
  {
    files: ['{libs,services,apps}/**/*.{ts,tsx}'],
    ignores: [...TESTS, ...MAY_ROUND],
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector: "CallExpression[callee.object.name='JSON'][callee.property.name='parse']",
          message: 'It rounds long numbers. Use parseJson.',
        },
        {
          selector: "CallExpression[callee.name='structuredClone']",
          message: 'It rounds long decimals. Use copyOf.',
        },
      ],
    },
  },
  {
    files: ['libs/engine/**/*.ts'],
    ignores: TESTS,
    rules: {
      'no-restricted-globals': [
        'error',
        ...['Date', 'process', 'setTimeout', 'setInterval', 'fetch', 'crypto', 'performance'].map(
          (name) => ({ name, message: IMPURE }),
        ),
      ],
      'no-restricted-properties': [
        'error',
        { object: 'Math', property: 'random', message: IMPURE },
      ],
      'no-restricted-imports': ['error', { patterns: [{ group: ['node:*'], message: IMPURE }] }],
    },
  },
);
