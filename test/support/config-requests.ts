import { describeConfigsApi } from '../../src/protocol/apis/describe-configs';
import { incrementalAlterConfigsApi } from '../../src/protocol/apis/incremental-alter-configs';
import type { WireClient } from './wire-client';

export const Operation = { SET: 0, DELETE: 1, APPEND: 2, SUBTRACT: 3 };
export const topicResource = (resourceName: string) => ({ resourceType: 2, resourceName });
export const brokerResource = (resourceName: string) => ({ resourceType: 4, resourceName });
export const groupResource = (resourceName: string) => ({ resourceType: 32, resourceName });

export type Resource = ReturnType<typeof topicResource>;
export type Edit = [name: string, value: string | null, operation?: number];

/** Gives the error code. */
export async function editConfigs(client: WireClient, resource: Resource, ...edits: Edit[]) {
  const configs = edits.map(([name, value, configOperation = Operation.SET]) => ({ name, value, configOperation }));
  const { responses } = await client.send(incrementalAlterConfigsApi, 1, { resources: [{ ...resource, configs }] });
  return responses[0]!.errorCode;
}

export async function describeConfig(client: WireClient, resource: Resource, name: string) {
  const resources = [{ ...resource, configurationKeys: [name] }];
  const { results } = await client.send(describeConfigsApi, 4, { resources, includeSynonyms: true });
  return results[0]!.configs[0];
}
