import { checkId } from '../client/admin/admin-arguments';
import { checkArray, checkNames, checkPartition, checkTopic, checkWhole, invalidArgument } from '../client/arguments';
import { checkAcls } from './acl-arguments';
import type { Coordinated, TestCluster } from './api/cluster';
import { Calls, type CallRules } from './calls';
import type { ClusterSecurity } from './cluster-security';
import type { EngineLink } from './engine/engine';
import { errorCodeOf, plantFault } from './fault-handle';
import { checkRecords } from './record-arguments';
import { read, waitForRecords } from './record-reads';

type BrokerCommand = 'stopBroker' | 'crashBroker' | 'restartBroker' | 'isolateBroker' | 'reconnectBroker';

/**
 * What the test holds. It checks the arguments, and makes each result anew, since Jest's matchers tell the objects of
 * its realm from those that a worker has sent. The methods use no `this`, so they can be destructured.
 */
export function clusterHandle(link: EngineLink, security: ClusterSecurity, rules: CallRules): TestCluster {
  const { bootstrapServers } = link;
  const brokerCount = bootstrapServers.length;
  const calls = new Calls(link, rules);
  const { call, waitOf, close } = calls;
  const onBroker = (name: BrokerCommand) => async (brokerId: number) => {
    await call(name, checkWhole(name, 'brokerId', brokerId, 1, brokerCount));
  };
  const checkHeir = (caller: string, to: number | undefined): number | undefined =>
    to === undefined ? undefined : checkWhole(caller, 'to', to, 1, brokerCount);

  return {
    bootstrapServers: [...bootstrapServers],
    clientOptions: (user, mechanism) => ({
      bootstrapServers: [...bootstrapServers],
      ...security.clientOptions(user, mechanism),
    }),
    setAcls: async (acls) => await call('setAcls', checkAcls('setAcls', acls)),

    send: async (records) => Array.from(await call('send', checkRecords('send', records)), (sent) => ({ ...sent })),
    read: (topic, options = {}) => read(calls, topic, options),
    waitForRecords: (topic, options = {}) => waitForRecords(calls, topic, options),
    async waitForStableGroup(groupId, options = {}) {
      const caller = 'waitForStableGroup';
      const wait = waitOf(caller, options, ['members']);
      const { members } = options;
      if (members !== undefined) checkWhole(caller, 'members', members);
      const group = await call(caller, { groupId: checkId(caller, 'groupId', groupId), members }, wait);
      return {
        members: Array.from(group.members, ({ memberId, clientId, assignment }) => ({
          memberId,
          clientId,
          assignment: Array.from(assignment, ({ topic, partition }) => ({ topic, partition })),
        })),
      };
    },
    async waitForZeroLag(groupId, options = {}) {
      const caller = 'waitForZeroLag';
      const wait = waitOf(caller, options, ['topics']);
      const named = options.topics === undefined ? undefined : checkArray(caller, 'topics', options.topics);
      if (named?.length === 0) throw invalidArgument(caller, 'topics must name at least one.');
      const topics = named?.map((topic) => checkTopic(caller, topic));
      await call(caller, { groupId: checkId(caller, 'groupId', groupId), topics }, wait);
    },
    leaderOf: async (partition) => await call('leaderOf', checkPartition('leaderOf', partition)),
    coordinatorOf: async (coordinated) => await call('coordinatorOf', checkCoordinated('coordinatorOf', coordinated)),

    stopBroker: onBroker('stopBroker'),
    crashBroker: onBroker('crashBroker'),
    restartBroker: onBroker('restartBroker'),
    isolateBroker: onBroker('isolateBroker'),
    reconnectBroker: onBroker('reconnectBroker'),
    async moveLeader(move) {
      const caller = 'moveLeader';
      checkNames(caller, move, ['topic', 'partition', 'to']);
      return await call(caller, { subject: checkPartition(caller, move), to: checkHeir(caller, move.to) });
    },
    async moveCoordinator(move) {
      const caller = 'moveCoordinator';
      return await call(caller, { subject: checkCoordinated(caller, move, ['to']), to: checkHeir(caller, move.to) });
    },

    async failRequests(api, error, options = {}) {
      const caller = 'failRequests';
      const effect = { kind: 'fail', errorCode: errorCodeOf(caller, error) } as const;
      return await plantFault(calls, { caller, brokerCount }, api, effect, options);
    },
    async delayRequests(api, delayMs, options = {}) {
      const caller = 'delayRequests';
      const effect = { kind: 'delay', delayMs: checkWhole(caller, 'delayMs', delayMs, 0, Infinity) } as const;
      return await plantFault(calls, { caller, brokerCount }, api, effect, options);
    },
    dropReplies: (api, options = {}) =>
      plantFault(calls, { caller: 'dropReplies', brokerCount }, api, { kind: 'drop' }, options),

    advanceClock: async (ms) => await call('advanceClock', checkWhole('advanceClock', 'ms', ms)),
    compact: async (topic) => await call('compact', checkTopic('compact', topic)),

    close,
    [Symbol.asyncDispose]: close,
  };
}

function checkCoordinated(caller: string, given: Coordinated, others: readonly string[] = []): Coordinated {
  checkNames(caller, given, ['groupId', 'transactionalId', ...others]);
  const { groupId, transactionalId } = given as { groupId?: unknown; transactionalId?: unknown };
  if ((groupId === undefined) === (transactionalId === undefined)) {
    throw invalidArgument(caller, 'give either groupId or transactionalId.');
  }
  return groupId === undefined
    ? { transactionalId: checkId(caller, 'transactionalId', transactionalId) }
    : { groupId: checkId(caller, 'groupId', groupId) };
}
