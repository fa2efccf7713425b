import { answerInSlices } from '../../coordinator/runtime/in-slices';
import type { Clock } from '../../ports/clock';
import type { WriteTxnMarkersRequest, WriteTxnMarkersResponseInput } from '../../protocol/apis/write-txn-markers';
import { ErrorCode } from '../../protocol/error-codes';
import { AnswersByTopic } from '../answers-by-topic';
import type { MarkerWriter } from '../transactions/marker-writer';

type Answer = { partitionIndex: number; errorCode: ErrorCode };

/** How an operator aborts a hanging transaction. Our own coordinators use DeliverMarkers. */
export async function handleWriteTxnMarkers(
  { markers, clock }: { markers: Pick<MarkerWriter, 'write'>; clock: Clock },
  request: WriteTxnMarkersRequest,
): Promise<WriteTxnMarkersResponseInput> {
  const byProducer = new Map<number, AnswersByTopic<Answer>>();
  const writes = request.markers.flatMap(({ topics, transactionResult: isCommit, ...fields }) => {
    const answers = byProducer.get(fields.producerId) ?? new AnswersByTopic<Answer>();
    byProducer.set(fields.producerId, answers);
    const marker = { ...fields, isCommit };
    return topics.flatMap(({ name, partitionIndexes }) =>
      [...new Set(partitionIndexes)].map((partition) => ({ marker, topic: name, partition, answers })),
    );
  });
  await answerInSlices(writes, clock, async ({ marker, topic, partition, answers }) => {
    const answer: Answer = { partitionIndex: partition, errorCode: ErrorCode.NONE };
    answers.of({ name: topic }).push(answer);
    [answer.errorCode = ErrorCode.UNKNOWN_SERVER_ERROR] = await markers.write(marker, [{ topic, partition }]);
  });
  return { markers: Array.from(byProducer, ([producerId, { topics }]) => ({ producerId, topics })) };
}
