import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import { createNodeResolver, importX } from 'eslint-plugin-import-x';
import typescript from 'typescript-eslint';

const serverLayers = ['ports', 'protocol', 'rpc', 'storage', 'metadata', 'controller', 'replication', 'coordinator'];

/** What each folder of src/ may import, besides itself and base. docs/architecture.md explains the layers. */
const layers = {
  base: [],
  ports: [],
  protocol: ['ports'],
  rpc: ['ports', 'protocol'],
  storage: ['ports', 'protocol'],
  metadata: ['ports', 'protocol'],
  controller: ['ports', 'protocol', 'metadata'],
  replication: ['ports', 'protocol', 'rpc', 'storage', 'metadata'],
  coordinator: ['ports', 'protocol', 'metadata'],
  broker: serverLayers,
  client: ['ports', 'protocol', 'rpc'],
  streams: ['ports', 'client'],
  platform: ['ports'],
  ui: ['ports', 'client'],
  entry: [...serverLayers, 'broker', 'client', 'streams', 'platform'],
  testing: [...serverLayers, 'broker', 'client', 'platform', 'entry'],
  cli: [...serverLayers, 'broker', 'client', 'streams', 'platform', 'entry', 'testing', 'ui'],
};

/** These reach the outside only through ports, so that tests can run them on a fake clock, disk and network. */
const portOnlyLayers = ['base', ...serverLayers, 'broker', 'client', 'streams'];
const usePort = 'Use a port: this layer must also run on a fake clock, disk and network.';

export default defineConfig(
  { ignores: ['dist', '.cache', 'millrace-data', 'millrace-cluster'] },
  js.configs.recommended,
  typescript.configs.recommended,
  {
    rules: {
      eqeqeq: 'error',
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
    },
  },
  {
    files: ['examples/jest-commonjs/**/*.js'],
    languageOptions: { sourceType: 'commonjs', globals: { setInterval: 'readonly', clearInterval: 'readonly' } },
    rules: { '@typescript-eslint/no-require-imports': 'off' },
  },
  {
    files: ['test/**/*.ts'],
    rules: {
      'no-restricted-properties': [
        'error',
        ...['mock', 'doMock', 'resetModules'].map((property) => ({
          object: 'vi',
          property,
          message: "Test files share their modules, and zstd's breaks when it is loaded twice. Use a fake or a spy.",
        })),
      ],
    },
  },
  {
    files: ['src/**/*.{ts,tsx}'],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    plugins: { 'import-x': importX },
    settings: {
      'import-x/extensions': ['.ts', '.tsx'],
      'import-x/parsers': { '@typescript-eslint/parser': ['.ts', '.tsx'] },
      'import-x/resolver-next': [createNodeResolver({ extensions: ['.ts', '.tsx', '.js'] })],
    },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/no-unnecessary-condition': ['error', { allowConstantLoopConditions: true }],
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true, allowBoolean: true }],
      'import-x/no-cycle': ['error', { ignoreExternal: true }],
      'import-x/no-restricted-paths': [
        'error',
        {
          basePath: import.meta.dirname,
          zones: Object.entries(layers).map(([layer, allowed]) => ({
            target: `src/${layer}`,
            from: 'src',
            except: [...new Set(['base', layer, ...allowed])].map((folder) => `./${folder}`),
            message: `${layer} may import only: ${['base', ...allowed].join(', ')}.`,
          })),
        },
      ],
    },
  },
  {
    files: ['src/ui/web/**/*.{ts,tsx}', 'src/ui/api/*.ts'],
    rules: {
      'no-restricted-imports': [
        'error',
        { patterns: [{ regex: '^node:|/(?:server|client|ports)/', message: 'This runs in the browser.' }] },
      ],
      'no-restricted-syntax': [
        'error',
        {
          selector:
            ':matches(Identifier, JSXIdentifier)[name=/^(?:dangerouslySetInnerHTML|innerHTML|outerHTML|insertAdjacentHTML)$/]',
          message: 'Records and names must always show as text.',
        },
      ],
    },
  },
  {
    files: portOnlyLayers.map((layer) => `src/${layer}/**/*.ts`),
    rules: {
      'no-restricted-imports': ['error', { patterns: [{ regex: '^[^.]', message: usePort }] }],
      'no-restricted-globals': [
        'error',
        ...['setTimeout', 'setInterval', 'setImmediate', 'process', 'performance', 'crypto', 'console', 'fetch'].map(
          (name) => ({ name, message: usePort }),
        ),
      ],
      'no-restricted-properties': [
        'error',
        { object: 'Date', property: 'now', message: usePort },
        { object: 'Math', property: 'random', message: usePort },
      ],
      'no-restricted-syntax': [
        'error',
        { selector: 'NewExpression[callee.name="Date"][arguments.length=0]', message: usePort },
        {
          selector: ':matches(Program, Program > ExportNamedDeclaration) > VariableDeclaration[kind="let"]',
          message: 'No mutable module state: several brokers share one process.',
        },
      ],
    },
  },
);
