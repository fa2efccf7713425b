import { afterAll, beforeAll, describe, test } from 'vitest';
import { BROKER_UNDER_TEST, startBrokerUnderTest } from '../peers/broker-under-test';
import { administeringScenarios } from './administering';
import { carryingOnScenarios } from './carrying-on';
import { CLIENT_KINDS, openClient } from './client';
import { producingScenarios } from './producing';
import { rebalancingScenarios } from './rebalancing';
import type { Scenario } from './scenario';
import { Stage } from './stage';

// The scenarios mostly wait for heartbeats and back-offs, so the clients run side by side, each on its own broker.
// Five Kafkas at once would restart too slowly on a small machine.
for (const kind of CLIENT_KINDS) {
  describe(kind.name, { concurrent: BROKER_UNDER_TEST === 'millrace' }, () => {
    let stage: Stage;
    let scenarioCount = 0;

    beforeAll(async () => {
      stage = new Stage(await startBrokerUnderTest());
      // The first opening fetches and builds the client, which may take longer than a test has.
      await (await openClient(kind, stage.broker.bootstrapServer)).close();
    });
    afterAll(() => stage?.broker.close());

    const scenario: Scenario = (name, play) => {
      const id = ++scenarioCount;
      test(name, { concurrent: false }, async ({ onTestFinished }) => {
        const client = await openClient(kind, stage.broker.bootstrapServer);
        onTestFinished(async ({ task }) => {
          if (task.result?.state === 'fail') {
            console.error(`${kind.name} ${name}\nClient:\n${client.log()}\nBroker:\n${stage.broker.log}`);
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
  });
}
