import { NAMED_TWICE } from '../../controller/common-refusals';
import type { ControllerApi } from '../../controller/controller-api';
import type { Clock } from '../../ports/clock';
import type { CreatePartitionsRequest, CreatePartitionsResponseInput } from '../../protocol/apis/create-partitions';
import type { RequestContext } from '../../rpc/request-context';
import { topicDenial } from '../authorization/denials';
import { rightsOf, type AuthorizerPart } from '../authorization/rights';
import { splitRepeated } from '../repeated-items';
import { outcomeAt, withinTimeout } from '../request-timeout';

interface Parts extends AuthorizerPart {
  readonly clock: Clock;
  readonly controller: Pick<ControllerApi, 'createPartitions'>;
}

export async function handleCreatePartitions(
  parts: Parts,
  request: CreatePartitionsRequest,
  context: RequestContext,
): Promise<CreatePartitionsResponseInput> {
  const { clock, controller } = parts;
  const rights = rightsOf(parts, context);
  const { single, repeated } = splitRepeated(request.topics, ({ name }) => name);
  const denied = new Set(single.filter(({ name }) => !rights.onTopic('ALTER', name)));
  const allowed = single.filter((topic) => !denied.has(topic));
  const growths = allowed.map(({ name, count, assignments }) => ({
    name,
    partitionCount: count,
    assignments: assignments?.map(({ brokerIds }) => brokerIds) ?? null,
  }));
  const outcomes =
    growths.length === 0
      ? []
      : await withinTimeout(controller.createPartitions(growths, request.validateOnly), request.timeoutMs, clock);
  return {
    results: [
      ...repeated.map(({ name }) => ({ name, ...NAMED_TWICE })),
      ...[...denied].map(({ name }) => ({ name, ...topicDenial('ALTER') })),
      ...allowed.map(({ name }, index) => ({ name, ...outcomeAt(outcomes, index) })),
    ],
  };
}
