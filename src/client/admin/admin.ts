import type { ClientHost } from '../../ports/host';
import type { Admin } from '../api/admin';
import type { ConnectionOptions, WaitOptions } from '../api/common';
import { checkWait } from '../arguments';
import { closedError } from '../client-error';
import { Closing } from '../closing';
import { Cluster } from '../cluster/cluster';
import { CONNECTION_SETTINGS } from '../settings/connection-settings';
import { readSettings, type GivenSetting } from '../settings/read-settings';
import { ignore } from '../thenable';
import { createAcls, deleteAcls, describeAcls } from './acls';
import { describeCluster, describeLogDirs } from './brokers';
import { Call } from './call';
import { alterGroupOffsets, deleteGroupOffsets, listGroupOffsets } from './committed-offsets';
import { alterConfigs } from './config-changes';
import { describeConfigs, listConfigResources } from './config-descriptions';
import { describeGroups, listGroups } from './group-descriptions';
import { listGroupLag } from './group-lag';
import { deleteGroups, removeAllGroupMembers, removeGroupMembers } from './group-removals';
import { resetGroupOffsets } from './offset-reset';
import { alterClientQuotas, describeClientQuotas } from './quotas';
import { deleteRecords, listOffsets } from './records';
import { alterReassignments, cancelReassignments, electLeaders, listReassignments } from './replicas';
import { deleteScramCredentials, describeScramCredentials, setScramCredentials } from './scram-credentials';
import { createPartitions, createTopics, deleteTopics } from './topic-changes';
import { describeTopics, listTopics } from './topic-descriptions';
import {
  abortTransaction,
  describeProducers,
  describeTransactions,
  fenceProducers,
  listTransactions,
} from './transactions';

/** Gives each call its deadline, and keeps track of those in progress. */
export class KafkaAdmin implements Admin {
  readonly closing = new Closing(
    undefined,
    (wait) => this.shutDown(wait),
    ({ timeoutMs = Infinity, signal }) => void this.shutDown({ timeoutMs, signal }),
  );
  private readonly cluster: Cluster;
  private readonly running = new Set<Promise<unknown>>();

  constructor(options: ConnectionOptions, inherited: readonly GivenSetting[], host: ClientHost) {
    const { values } = readSettings(CONNECTION_SETTINGS, {
      caller: 'client.admin',
      inherited,
      options,
      otherNames: [],
    });
    this.cluster = new Cluster('admin', values, host);
  }

  readonly describeCluster: Admin['describeCluster'] = (options = {}) =>
    this.run('describeCluster', options, [], (call) => describeCluster(call));

  readonly describeLogDirs: Admin['describeLogDirs'] = (options = {}) =>
    this.run('describeLogDirs', options, ['brokerIds', 'partitions'], (call) => describeLogDirs(call, options));

  readonly listTopics: Admin['listTopics'] = (options = {}) =>
    this.run('listTopics', options, ['includeInternal'], (call) => listTopics(call, options.includeInternal));

  readonly describeTopics: Admin['describeTopics'] = (topics, options = {}) =>
    this.run('describeTopics', options, [], (call) => describeTopics(call, topics));

  readonly createTopics: Admin['createTopics'] = (topics, options = {}) =>
    this.run('createTopics', options, ['validateOnly'], (call) => createTopics(call, topics, options.validateOnly));

  readonly createPartitions: Admin['createPartitions'] = (topics, options = {}) =>
    this.run('createPartitions', options, ['validateOnly'], (call) =>
      createPartitions(call, topics, options.validateOnly),
    );

  readonly deleteTopics: Admin['deleteTopics'] = (topics, options = {}) =>
    this.run('deleteTopics', options, [], (call) => deleteTopics(call, topics));

  readonly listConfigResources: Admin['listConfigResources'] = (options = {}) =>
    this.run('listConfigResources', options, [], (call) => listConfigResources(call));

  readonly describeConfigs: Admin['describeConfigs'] = (resources, options = {}) =>
    this.run('describeConfigs', options, ['includeDocumentation'], (call) =>
      describeConfigs(call, resources, options.includeDocumentation),
    );

  readonly alterConfigs: Admin['alterConfigs'] = (changes, options = {}) =>
    this.run('alterConfigs', options, ['validateOnly'], (call) => alterConfigs(call, changes, options.validateOnly));

  readonly listOffsets: Admin['listOffsets'] = (partitions, at, options = {}) =>
    this.run('listOffsets', options, ['isolationLevel'], (call) =>
      listOffsets(call, partitions, at, options.isolationLevel),
    );

  readonly deleteRecords: Admin['deleteRecords'] = (deletions, options = {}) =>
    this.run('deleteRecords', options, [], (call) => deleteRecords(call, deletions));

  readonly listGroups: Admin['listGroups'] = (options = {}) =>
    this.run('listGroups', options, ['states', 'types'], (call) => listGroups(call, options));

  readonly describeGroups: Admin['describeGroups'] = (groupIds, options = {}) =>
    this.run('describeGroups', options, [], (call) => describeGroups(call, groupIds));

  readonly deleteGroups: Admin['deleteGroups'] = (groupIds, options = {}) =>
    this.run('deleteGroups', options, [], (call) => deleteGroups(call, groupIds));

  readonly removeGroupMembers: Admin['removeGroupMembers'] = (groupId, instanceIds, options = {}) =>
    this.run('removeGroupMembers', options, [], (call) => removeGroupMembers(call, groupId, instanceIds));

  readonly removeAllGroupMembers: Admin['removeAllGroupMembers'] = (groupId, options = {}) =>
    this.run('removeAllGroupMembers', options, [], (call) => removeAllGroupMembers(call, groupId));

  readonly listGroupOffsets: Admin['listGroupOffsets'] = (groupId, options = {}) =>
    this.run('listGroupOffsets', options, ['requireStable'], (call) =>
      listGroupOffsets(call, groupId, options.requireStable),
    );

  readonly listGroupLag: Admin['listGroupLag'] = (groupId, options = {}) =>
    this.run('listGroupLag', options, ['isolationLevel'], (call) =>
      listGroupLag(call, groupId, options.isolationLevel),
    );

  readonly alterGroupOffsets: Admin['alterGroupOffsets'] = (groupId, offsets, options = {}) =>
    this.run('alterGroupOffsets', options, [], (call) => alterGroupOffsets(call, groupId, offsets));

  readonly resetGroupOffsets: Admin['resetGroupOffsets'] = (groupId, to, options = {}) =>
    this.run('resetGroupOffsets', options, ['partitions', 'dryRun'], (call) =>
      resetGroupOffsets(call, groupId, to, options),
    );

  readonly deleteGroupOffsets: Admin['deleteGroupOffsets'] = (groupId, partitions, options = {}) =>
    this.run('deleteGroupOffsets', options, [], (call) => deleteGroupOffsets(call, groupId, partitions));

  readonly electLeaders: Admin['electLeaders'] = (type, options = {}) =>
    this.run('electLeaders', options, ['partitions'], (call) => electLeaders(call, type, options.partitions));

  readonly alterReassignments: Admin['alterReassignments'] = (targets, options = {}) =>
    this.run('alterReassignments', options, ['allowReplicationFactorChange'], (call) =>
      alterReassignments(call, targets, options.allowReplicationFactorChange),
    );

  readonly cancelReassignments: Admin['cancelReassignments'] = (partitions, options = {}) =>
    this.run('cancelReassignments', options, [], (call) => cancelReassignments(call, partitions));

  readonly listReassignments: Admin['listReassignments'] = (options = {}) =>
    this.run('listReassignments', options, [], (call) => listReassignments(call));

  readonly listTransactions: Admin['listTransactions'] = (options = {}) =>
    this.run('listTransactions', options, ['states', 'producerIds', 'minDurationMs'], (call) =>
      listTransactions(call, options),
    );

  readonly describeTransactions: Admin['describeTransactions'] = (transactionalIds, options = {}) =>
    this.run('describeTransactions', options, [], (call) => describeTransactions(call, transactionalIds));

  readonly describeProducers: Admin['describeProducers'] = (partitions, options = {}) =>
    this.run('describeProducers', options, ['brokerId'], (call) =>
      describeProducers(call, partitions, options.brokerId),
    );

  readonly abortTransaction: Admin['abortTransaction'] = (transaction, options = {}) =>
    this.run('abortTransaction', options, [], (call) => abortTransaction(call, transaction));

  readonly fenceProducers: Admin['fenceProducers'] = (transactionalIds, options = {}) =>
    this.run('fenceProducers', options, [], (call) => fenceProducers(call, transactionalIds));

  readonly describeAcls: Admin['describeAcls'] = (filter = {}, options = {}) =>
    this.run('describeAcls', options, [], (call) => describeAcls(call, filter));

  readonly createAcls: Admin['createAcls'] = (acls, options = {}) =>
    this.run('createAcls', options, [], (call) => createAcls(call, acls));

  readonly deleteAcls: Admin['deleteAcls'] = (filters, options = {}) =>
    this.run('deleteAcls', options, [], (call) => deleteAcls(call, filters));

  readonly describeClientQuotas: Admin['describeClientQuotas'] = (filter = {}, options = {}) =>
    this.run('describeClientQuotas', options, ['strict'], (call) => describeClientQuotas(call, filter, options.strict));

  readonly alterClientQuotas: Admin['alterClientQuotas'] = (changes, options = {}) =>
    this.run('alterClientQuotas', options, ['validateOnly'], (call) =>
      alterClientQuotas(call, changes, options.validateOnly),
    );

  readonly describeScramCredentials: Admin['describeScramCredentials'] = (options = {}) =>
    this.run('describeScramCredentials', options, ['users'], (call) => describeScramCredentials(call, options.users));

  readonly setScramCredentials: Admin['setScramCredentials'] = (credentials, options = {}) =>
    this.run('setScramCredentials', options, [], (call) => setScramCredentials(call, credentials));

  readonly deleteScramCredentials: Admin['deleteScramCredentials'] = (credentials, options = {}) =>
    this.run('deleteScramCredentials', options, [], (call) => deleteScramCredentials(call, credentials));

  close(options?: WaitOptions): Promise<void> {
    return this.closing.close(options);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  private async run<Options extends WaitOptions, Result>(
    name: keyof Admin & string,
    options: Options,
    otherNames: readonly (keyof Options & string)[],
    work: (call: Call) => Promise<Result>,
  ): Promise<Result> {
    const wait = checkWait(name, options, otherNames);
    if (this.closing.hasBegun) throw closedError('admin');
    const result = work(new Call(name, this.cluster, wait));
    this.running.add(result);
    try {
      return await result;
    } finally {
      this.running.delete(result);
    }
  }

  private async shutDown(wait: WaitOptions): Promise<void> {
    await this.cluster.waits.within('close', wait, () => Promise.allSettled(this.running)).catch(ignore);
    this.cluster.close();
  }
}
