import { vi } from 'vitest';
import { consumerGroupHeartbeatApi } from '../../../../src/protocol/apis/consumer-group-heartbeat';
import { createPartitionsApi } from '../../../../src/protocol/apis/create-partitions';
import { deleteTopicsApi } from '../../../../src/protocol/apis/delete-topics';
import { heartbeatApi } from '../../../../src/protocol/apis/heartbeat';
import { leaveGroupApi } from '../../../../src/protocol/apis/leave-group';
import { metadataApi } from '../../../../src/protocol/apis/metadata';
import type { OffsetCommitRequest } from '../../../../src/protocol/apis/offset-commit';
import { ErrorCode } from '../../../../src/protocol/error-codes';
import type { Api, RequestInputOf } from '../../../../src/protocol/schema/api';
import { WireClient } from '../../../support/wire-client';
import type { KafkaProxy } from '../../support/kafka-proxy';
import type { Stage } from '../stage';

const PATIENCE = { timeout: 30_000, interval: 10 };

export const portsOf = ({ bootstrapServers }: Pick<Stage, 'bootstrapServers'>) =>
  bootstrapServers.map((server) => Number(server.split(':')[1]));

async function ask<A extends Api>(port: number, api: A, version: number, request: RequestInputOf<A>) {
  const wire = await WireClient.connect(port);
  return wire.send(api, version, request).finally(() => wire.close());
}

async function everyBrokerSays(stage: Stage, name: string, errorCode: number): Promise<void> {
  const request = { topics: [{ name }], allowAutoTopicCreation: false };
  for (const port of portsOf(stage)) {
    await vi.waitUntil(
      async () => (await ask(port, metadataApi, 12, request)).topics[0].errorCode === errorCode,
      PATIENCE,
    );
  }
}

export const knownEverywhere = (stage: Stage, name: string) => everyBrokerSays(stage, name, ErrorCode.NONE);

export async function deleteTopic(stage: Stage, name: string): Promise<void> {
  await ask(portsOf(stage)[0], deleteTopicsApi, 5, { topicNames: [name], timeoutMs: 30_000 });
  await everyBrokerSays(stage, name, ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);
}

export async function growTopic(stage: Stage, name: string, count: number): Promise<void> {
  const request = { topics: [{ name, count, assignments: null }], timeoutMs: 30_000, validateOnly: false };
  await ask(portsOf(stage)[0], createPartitionsApi, 3, request);
}

export const heartbeatsAt = (proxy: KafkaProxy) => [
  ...proxy.seen(heartbeatApi),
  ...proxy.seen(consumerGroupHeartbeatApi),
];

/** Of either protocol. Without `answer`, they pass again. */
export function interceptHeartbeats(
  proxy: KafkaProxy,
  answer?: () => { errorCode: number } | undefined | Promise<undefined>,
): void {
  proxy.intercept(heartbeatApi, answer);
  proxy.intercept(consumerGroupHeartbeatApi, answer);
}

/** Puts the one member behind the proxy out of its group, as the end of its session would. */
export async function oust(proxy: KafkaProxy): Promise<void> {
  const { request, brokerPort } = await vi.waitUntil(() => heartbeatsAt(proxy).at(-1), PATIENCE);
  const { groupId, memberId } = request;
  if ('generationId' in request) await ask(brokerPort, leaveGroupApi, 4, { groupId, members: [{ memberId }] });
  else await ask(brokerPort, consumerGroupHeartbeatApi, 1, { groupId, memberId, memberEpoch: -1 });
}

export function commitRefusal({ topics }: OffsetCommitRequest, errorCode: number) {
  return {
    topics: topics.map((topic) => ({
      ...topic,
      partitions: topic.partitions.map(({ partitionIndex }) => ({ partitionIndex, errorCode })),
    })),
  };
}
