import { afterAll, beforeAll, it } from 'vitest';
import { LocalCluster } from '../../src/cli/local-cluster.js';
import { play } from '../../src/simulation/scenario.js';
import { DaemonStage } from '../support/daemon-stage.js';
import { allScenarios, compiled, scenarioFiles } from '../support/schemas.js';

const rolesOf = (schema: string | object) => compiled(schema).layout.schema.roles;
let cluster: LocalCluster;

beforeAll(async () => {
  cluster = await LocalCluster.create([
    ...new Set(scenarioFiles.flatMap(({ schema }) => rolesOf(schema))),
  ]);
  await cluster.start();
  await Promise.all(
    scenarioFiles.map(({ schema }) => cluster.publish('a', JSON.stringify(schema))),
  );
});
afterAll(() => cluster.destroy());

it.concurrent.for(allScenarios)('$title', async ({ schema, scenario }, { expect }) => {
  const { name, layout } = compiled(schema);
  expect(await play(scenario, new DaemonStage(cluster, layout.initiator, name))).toBeUndefined();
});
