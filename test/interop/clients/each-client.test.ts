import { afterAll, beforeAll, describe, test } from 'vitest';
import { BROKER_UNDER_TEST, DEPLOYMENTS } from '../peers/broker-under-test';
import { administeringScenarios } from './administering';
import { carryingOnScenarios } from './carrying-on';
import { CLIENT_KINDS, type ClientKind, openClient } from './client';
import { failingOverScenarios } from './failing-over';
import { producingScenarios } from './producing';
import { rebalancingScenarios } from './rebalancing';
import type { Scenario } from './scenario';
import { Stage } from './stage';

function declareScenarios(kind: ClientKind, deployment: (typeof DEPLOYMENTS)[number]): void {
  let stage: Stage;
  let scenarioCount = 0;

  beforeAll(async () => {
    stage = new Stage(await deployment.start());
    // The first opening fetches and builds the client, which may take longer than a test has.
    await (await openClient(kind, stage.cluster.bootstrapServers)).close();
  });
  afterAll(() => stage?.cluster.close());

  const scenario: Scenario = (name, play) => {
    const id = ++scenarioCount;
    test(name, { concurrent: false }, async ({ onTestFinished }) => {
      await stage.cluster.startAll();
      const client = await openClient(kind, stage.cluster.bootstrapServers);
      onTestFinished(async ({ task }) => {
        if (task.result?.state === 'fail') {
          console.error(`${kind.name} ${name}\nClient:\n${client.log()}\n${stage.cluster.logs}`);
        }
        await client.close();
      });
      await play({ client, stage, topic: `topic-${id}`, group: `group-${id}` });
    });
  };

  producingScenarios(kind, scenario);
  rebalancingScenarios(kind, scenario);
  administeringScenarios(kind, scenario);
  carryingOnScenarios(kind, scenario);
  if (deployment.isReplicated) failingOverScenarios(kind, scenario);
}

// The scenarios mostly wait for heartbeats and back-offs, so all clients run side by side, each on its own brokers.
// Several Kafkas at once would restart too slowly on a small machine.
const concurrent = BROKER_UNDER_TEST === 'millrace';

for (const deployment of DEPLOYMENTS) {
  for (const kind of CLIENT_KINDS) {
    describe(`on ${deployment.name}, ${kind.name}`, { concurrent }, () => declareScenarios(kind, deployment));
  }
}
