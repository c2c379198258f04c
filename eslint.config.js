import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import tseslint from 'typescript-eslint';

/** Each folder of src/, and the others that it may import. */
const layers = {
  schema: [],
  partition: ['schema'],
  choreography: ['schema', 'partition', 'api'],
  simulation: ['schema', 'partition', 'choreography', 'api'],
  drawing: ['schema', 'partition'],
  api: [],
  client: ['api', 'schema'],
  node: ['schema', 'partition', 'choreography', 'api', 'client'],
};
const pure = ['schema', 'partition', 'choreography', 'simulation', 'drawing', 'api'];

function layerRules([layer, allowed]) {
  const forbidden = [...Object.keys(layers), 'cli'].filter(
    (other) => other !== layer && !allowed.includes(other),
  );
  const patterns = [
    { regex: `^(\\.\\./)+(${forbidden.join('|')})/`, message: `src/${layer} may not import this.` },
  ];
  const rules = { 'no-restricted-imports': ['error', { patterns }] };
  if (pure.includes(layer)) {
    const message = 'Pure code gets I/O, time and randomness from its caller.';
    patterns.push(
      { regex: '^node:(?!crypto$|assert/strict$|util$)', message },
      { regex: '^node:crypto$', allowImportNames: ['hash'], message },
    );
    const globals = ['process', 'console', 'fetch', 'performance', 'setTimeout', 'setInterval'];
    rules['no-restricted-globals'] = ['error', ...globals.map((name) => ({ name, message }))];
    rules['no-restricted-properties'] = [
      'error',
      { object: 'Date', property: 'now', message },
      { object: 'Math', property: 'random', message },
    ];
  }
  return { files: [`src/${layer}/**/*.ts`], rules };
}

export default defineConfig(
  globalIgnores(['dist', 'proto/generated']),
  js.configs.recommended,
  tseslint.configs.strict,
  {
    files: ['src/**/*.ts'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
      // Generated protobuf classes have no methods, and plain objects serve in their place.
      '@typescript-eslint/no-unsafe-class-instance-assignment': 'off',
      '@typescript-eslint/no-misused-spread': 'off',
    },
  },
  {
    files: ['**/*.js'],
    languageOptions: { globals: { process: 'readonly', console: 'readonly', URL: 'readonly' } },
  },
  Object.entries(layers).map(layerRules),
);
