import type { Header } from '../../client/api/common';
import { checkTopic, checkWhole } from '../../client/arguments';
import { serialize, type Field } from '../state/byte-strings';
import { topicName, type SinkNode } from '../topology/graph';
import type { Item, Operator } from './operator';

/** A record for the producer, which takes it as it is. */
export interface Output {
  readonly topic: string;
  readonly partition?: number | undefined;
  readonly key: Field | null;
  readonly value: Field | null;
  readonly timestamp?: number | undefined;
  readonly headers?: readonly Header[] | undefined;
}

export interface SinkParts {
  readonly applicationId: string;
  /** It may keep the record, and must not throw. */
  readonly send: (output: Output) => void;
  /** Of a topic that a sink with a partitioner names. */
  readonly partitionCountOf: (topic: string) => number;
}

export function sinkOperator(node: SinkNode, { applicationId, send, partitionCountOf }: SinkParts): Operator {
  const { topic: target, partitioner } = node;
  const fixedName = typeof target === 'function' ? '' : topicName(target, applicationId);
  const partitionOf = ({ key, value }: Item, topic: string): number | undefined => {
    if (partitioner === undefined) return undefined;
    const count = partitionCountOf(topic);
    const chosen = partitioner(key, value, count) ?? undefined;
    return chosen === undefined ? undefined : checkWhole('to', "the partitioner's result", chosen, 0, count - 1);
  };
  return {
    process(item) {
      const topic = typeof target === 'function' ? checkTopic('to', target(item.key, item.value)) : fixedName;
      send({
        topic,
        partition: partitionOf(item, topic),
        key: serialize(node.key, item.key, topic),
        value: serialize(node.value, item.value, topic),
        timestamp: item.timestamp,
        headers: item.headers.length > 0 ? item.headers : undefined,
      });
    },
  };
}
