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

type Deployment = (typeof DEPLOYMENTS)[number];
type Scenarios = (kind: ClientKind, scenario: Scenario) => void;

/** Each list is played in turn, on brokers of its own. */
function playlistsOf(kind: ClientKind, { isReplicated }: Deployment): Scenarios[][] {
  const calm = [producingScenarios, rebalancingScenarios, administeringScenarios];
  if (!isReplicated) return [[...calm, carryingOnScenarios]];
  const rough = [carryingOnScenarios, failingOverScenarios];
  // It sits out a fetch or a session at every turn, and in one list would end a minute after the other clients.
  return kind.name === 'kafkajs' ? [calm, rough] : [[...calm, ...rough]];
}

function declareScenarios(kind: ClientKind, deployment: Deployment, playlist: readonly Scenarios[]): void {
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

  for (const declare of playlist) declare(kind, scenario);
}

// The scenarios mostly wait for heartbeats and back-offs, so all clients run side by side, each on its own brokers.
// Several Kafkas at once would restart too slowly on a small machine.
const concurrent = BROKER_UNDER_TEST === 'millrace';

for (const deployment of DEPLOYMENTS) {
  for (const kind of CLIENT_KINDS) {
    for (const playlist of playlistsOf(kind, deployment)) {
      describe(`on ${deployment.name}, ${kind.name}`, { concurrent }, () =>
        declareScenarios(kind, deployment, playlist),
      );
    }
  }
}
