import { NAMED_TWICE } from '../../controller/common-refusals';
import type { ControllerApi } from '../../controller/controller-api';
import type { Clock } from '../../ports/clock';
import type { CreatePartitionsRequest, CreatePartitionsResponseInput } from '../../protocol/apis/create-partitions';
import { splitRepeated } from '../repeated-items';
import { outcomeAt, withinTimeout } from '../request-timeout';

export async function handleCreatePartitions(
  { clock, controller }: { clock: Clock; controller: Pick<ControllerApi, 'createPartitions'> },
  request: CreatePartitionsRequest,
): Promise<CreatePartitionsResponseInput> {
  const { single, repeated } = splitRepeated(request.topics, ({ name }) => name);
  const growths = single.map(({ name, count, assignments }) => ({
    name,
    partitionCount: count,
    assignments: assignments?.map(({ brokerIds }) => brokerIds) ?? null,
  }));
  const outcomes = await withinTimeout(
    controller.createPartitions(growths, request.validateOnly),
    request.timeoutMs,
    clock,
  );
  return {
    results: [
      ...repeated.map(({ name }) => ({ name, ...NAMED_TWICE })),
      ...single.map(({ name }, index) => ({ name, ...outcomeAt(outcomes, index) })),
    ],
  };
}
