import { NAMED_TWICE } from '../../controller/common-refusals';
import type { ControllerApi } from '../../controller/controller-api';
import type { CreatePartitionsRequest, CreatePartitionsResponseInput } from '../../protocol/apis/create-partitions';
import { splitRepeated } from '../repeated-items';

/** `timeoutMs` is unused: the reply always waits for the outcome. */
export async function handleCreatePartitions(
  { controller }: { controller: Pick<ControllerApi, 'createPartitions'> },
  request: CreatePartitionsRequest,
): Promise<CreatePartitionsResponseInput> {
  const { single, repeated } = splitRepeated(request.topics, ({ name }) => name);
  const growths = single.map(({ name, count, assignments }) => ({
    name,
    partitionCount: count,
    assignments: assignments?.map(({ brokerIds }) => brokerIds) ?? null,
  }));
  const outcomes = await controller.createPartitions(growths, request.validateOnly);
  return {
    results: [
      ...repeated.map(({ name }) => ({ name, ...NAMED_TWICE })),
      ...single.map(({ name }, index) => ({ name, ...outcomes[index] })),
    ],
  };
}
