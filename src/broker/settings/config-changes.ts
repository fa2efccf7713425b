import { quoted } from '../../base/settings/quoted';
import {
  isRefusal,
  refusal,
  type ConfigChange,
  type ConfigEdit,
  type ControllerApi,
  type Refusal,
} from '../../controller/controller-api';
import { topicNameProblem } from '../../protocol/topic-name';
import { yieldTurn, type Clock } from '../../ports/clock';
import { CONFIG_OPERATIONS } from '../../protocol/apis/incremental-alter-configs';
import { ErrorCode } from '../../protocol/error-codes';
import { splitRepeated } from '../repeated-items';
import { configResourceOf, type WireResource } from './config-resources';
import { listenerFormOf } from './listener-forms';
import type { LiveSettings } from './live-settings';
import { isStoreSetting, PASSWORDS_UNUSED, storeSettingProblem, withoutStorePasswords } from './store-changes';

/** A change that is refused, or that changes nothing, waits for no disk and so gives nothing else a turn. */
export const RESOURCES_PER_TURN = 200;

export interface ConfigChangeParts {
  readonly clock: Clock;
  readonly settings: Pick<LiveSettings, 'broker' | 'own' | 'stores'>;
  readonly controller: Pick<ControllerApi, 'alterConfigs'>;
}

interface WireEdit {
  readonly name: string;
  readonly value: string | null;
  /** AlterConfigs has none: it can only set. */
  readonly configOperation?: number;
}

interface ChangeRequest {
  readonly resources: readonly (WireResource & { readonly configs: readonly WireEdit[] })[];
  readonly validateOnly: boolean;
}

type ChangeOutcome = WireResource & { readonly errorCode: ErrorCode; readonly errorMessage: string | null };

/** What AlterConfigs and IncrementalAlterConfigs share. Each resource changes whole or not at all. */
export async function changeConfigs(
  { settings, controller, clock }: ConfigChangeParts,
  { resources, validateOnly }: ChangeRequest,
  { replacesAll }: { replacesAll: boolean },
): Promise<ChangeOutcome[]> {
  const repeated = new Set(splitRepeated(resources, resourceKey).repeated.map(resourceKey));
  const change = async (wanted: ChangeRequest['resources'][number]): Promise<Refusal | undefined> => {
    if (repeated.has(resourceKey(wanted))) return invalid('The request names this resource more than once.');
    const edits = editsOf(wanted.configs);
    if (isRefusal(edits)) return edits;
    const resource = configResourceOf(wanted, settings.broker.brokerId);
    if (isRefusal(resource)) return resource;
    const nameProblem = resource.type === 'topic' ? topicNameProblem(resource.name) : undefined;
    if (nameProblem !== undefined) {
      return resource.name === '' ? invalid(nameProblem) : refusal(ErrorCode.INVALID_TOPIC_EXCEPTION, nameProblem);
    }
    if (resource.type === 'broker') {
      return changeBroker({ settings, controller }, resource.name, { replacesAll, edits }, validateOnly);
    }
    return controller.alterConfigs(resource, { replacesAll, edits }, validateOnly);
  };

  const outcomes: ChangeOutcome[] = [];
  for (const wanted of resources) {
    if (outcomes.length > 0 && outcomes.length % RESOURCES_PER_TURN === 0) await yieldTurn(clock);
    const { resourceType, resourceName } = wanted;
    outcomes.push({
      resourceType,
      resourceName,
      errorCode: ErrorCode.NONE,
      errorMessage: null,
      ...(await change(wanted)),
    });
  }
  return outcomes;
}

/** Only this broker can read its stores, so it tries them first. No secret of theirs travels on to the controller. */
async function changeBroker(
  { settings, controller }: Omit<ConfigChangeParts, 'clock'>,
  brokerName: string,
  { replacesAll, edits: givenEdits }: ConfigChange,
  validateOnly: boolean,
): Promise<Refusal | undefined> {
  const edits = withoutStorePasswords(givenEdits);
  const own = new Map(replacesAll ? [] : settings.own);
  for (const edit of edits.filter(({ name }) => isStoreSetting(name))) {
    if (edit.operation === 'delete') {
      own.delete(edit.name);
      continue;
    }
    const problem = storeSettingProblem(brokerName, edit.name, edit.value);
    if (problem !== undefined) return invalid(problem);
    if (edit.operation === 'set') own.set(edit.name, edit.value);
  }
  const touched = [...edits.map(({ name }) => name), ...(replacesAll ? settings.own.keys() : [])];
  const storeNames = brokerName === '' ? [] : touched.filter(isStoreSetting);
  const listenerNames = new Set(storeNames.flatMap((name) => listenerFormOf(name)?.listenerName ?? []));
  const problem = settings.stores?.problemWith(own, listenerNames);
  if (problem !== undefined) {
    const isAboutPassword = edits.length < givenEdits.length && problem.includes('password');
    return invalid(isAboutPassword ? `${problem} ${PASSWORDS_UNUSED}` : problem);
  }
  const refused = await controller.alterConfigs(
    { type: 'broker', name: brokerName },
    { replacesAll, edits },
    validateOnly,
  );
  if (refused === undefined && !validateOnly) settings.stores?.reload(listenerNames);
  return refused;
}

function editsOf(configs: readonly WireEdit[]): ConfigEdit[] | Refusal {
  const [repeated] = splitRepeated(configs, ({ name }) => name).repeated;
  if (repeated !== undefined) return invalid(`The request names ${quoted(repeated.name)} more than once.`);
  const edits: ConfigEdit[] = [];
  for (const { name, value, configOperation = 0 } of configs) {
    const operation = CONFIG_OPERATIONS[configOperation];
    if (operation === undefined) return invalid(`There is no operation ${configOperation} on a setting.`);
    if (operation === 'delete') edits.push({ operation, name });
    else if (value === null) return invalid(`${quoted(name)} needs a value.`);
    else edits.push({ operation, name, value });
  }
  return edits;
}

function resourceKey({ resourceType, resourceName }: WireResource): string {
  return `${resourceType}:${resourceName}`;
}

function invalid(problem: string): Refusal {
  return refusal(ErrorCode.INVALID_REQUEST, problem);
}
