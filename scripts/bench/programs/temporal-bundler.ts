/** Bundles the workflow beforehand, so that webpack does not count towards a worker's memory. */
import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';

export interface BundlerSettings {
  source: string;
  bundle: string;
  /** Where the SDK is installed. */
  home: string;
}

interface Sdk {
  bundleWorkflowCode(options: object): Promise<{ code: string }>;
}

const { source, bundle, home } = JSON.parse(process.argv[2] ?? '') as BundlerSettings;
const sdk = createRequire(`${home}/`)('@temporalio/worker') as Sdk;

const { code } = await sdk.bundleWorkflowCode({
  workflowsPath: source,
  webpackConfigHook: (config: { resolve: object }) => ({
    ...config,
    resolve: { ...config.resolve, modules: ['node_modules', join(home, 'node_modules')] },
  }),
});
writeFileSync(bundle, code);
