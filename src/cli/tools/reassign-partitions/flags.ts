import { InvalidArgumentError, Option, type Command } from 'commander';
import { addConnectionOptions, type ConnectionFlags } from '../../connection/connection-flags';
import { chosenFlag, MAX_INT32, refuseStrayFlags, wholeNumber } from '../../shell/options';

/** Planning takes time in the cube of their number. */
const MAX_LISTED_BROKERS = 500;

const ACTIONS = ['--generate', '--execute', '--verify', '--cancel', '--list'] as const;
const OWNERS = {
  '--topics-to-move-json-file': ['--generate'],
  '--all-topics': ['--generate'],
  '--broker-list': ['--generate'],
  '--disable-rack-aware': ['--generate'],
  '--save-plan': ['--generate'],
  '--reassignment-json-file': ['--execute', '--verify', '--cancel'],
  '--additional': ['--execute'],
  '--throttle': ['--execute'],
  '--replica-alter-log-dirs-throttle': ['--execute'],
  '--disallow-replication-factor-change': ['--execute'],
  '--preserve-throttles': ['--execute', '--verify', '--cancel'],
  '--wait': ['--execute', '--verify'],
  '--timeout': ['--execute', '--verify', '--cancel'],
};

export type Action = (typeof ACTIONS)[number];

export interface Flags extends ConnectionFlags {
  readonly topicsToMoveJsonFile?: string;
  readonly brokerList?: readonly number[];
  readonly disableRackAware?: boolean;
  readonly savePlan?: string;
  readonly reassignmentJsonFile?: string;
  readonly additional?: boolean;
  readonly throttle?: number;
  readonly replicaAlterLogDirsThrottle?: number;
  readonly disallowReplicationFactorChange?: boolean;
  readonly preserveThrottles?: boolean;
  readonly wait?: boolean;
  readonly timeout?: number;
  readonly bootstrapController?: string;
}

export function addFlags(command: Command): Command {
  command
    .option('--generate', 'propose a plan that evens out the brokers with the fewest moves')
    .option('--execute', "start a plan's moves")
    .option('--verify', "show how a plan's partitions stand, and remove the throttles once nothing moves")
    .option('--cancel', "undo a plan's moves that aren't over, and remove the throttles")
    .option('--list', 'show the moves under way')
    .option('--topics-to-move-json-file <file>', 'the topics to plan for: {"topics":[{"topic":"orders"}]}')
    .option('--all-topics', 'plan for every topic, the internal ones too')
    .option('--broker-list <id,…>', 'the ids of the brokers that are to hold the replicas', brokerIds)
    .option('--disable-rack-aware', 'plan as if no broker had a rack')
    .option('--save-plan <file>', 'write the plan to this file, and print a summary')
    .option(
      '--reassignment-json-file <file>',
      'the plan: {"partitions":[{"topic":"orders","partition":0,"replicas":[2,3]}]}',
    )
    .option('--additional', 'execute although other moves are under way, or change their throttle')
    .option('--throttle <bytes/s>', 'limit what each broker sends and fetches for the moves', wholeNumber(-1))
    .option(
      '--replica-alter-log-dirs-throttle <bytes/s>',
      "set Kafka's limit on copying between one broker's folders",
      wholeNumber(-1),
    )
    .option('--disallow-replication-factor-change', "refuse a move that changes a partition's number of replicas")
    .option('--preserve-throttles', 'leave the throttles in place')
    .option('--wait', 'wait until the moves are over, then verify them; a terminal shows the progress')
    .option('--timeout <ms>', 'the longest that --wait waits; by default there is no limit', wholeNumber(0))
    .addOption(new Option('--bootstrap-controller <host:port>').hideHelp());
  return addConnectionOptions(command);
}

export function checkedAction(command: Command, flags: Flags): Action {
  if (flags.bootstrapController !== undefined) {
    throw new Error('--bootstrap-controller is for KRaft controllers. Name a broker with --bootstrap-server instead.');
  }
  const action = chosenFlag(command, ACTIONS);
  refuseStrayFlags(command, action, OWNERS);
  if (action === '--generate') chosenFlag(command, ['--topics-to-move-json-file', '--all-topics']);
  return action;
}

function brokerIds(text: string): number[] {
  const items = text.split(',').map((item) => item.trim());
  if (!items.every((item) => /^\d+$/.test(item) && Number(item) <= MAX_INT32)) {
    throw new InvalidArgumentError('It takes broker ids, like 1,2,3. Addresses go in --bootstrap-server.');
  }
  const ids = items.map(Number);
  if (new Set(ids).size < ids.length) throw new InvalidArgumentError('It names a broker twice.');
  if (ids.length > MAX_LISTED_BROKERS) throw new InvalidArgumentError(`The limit is ${MAX_LISTED_BROKERS} brokers.`);
  return ids;
}
