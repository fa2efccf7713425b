import { alterConfigsApi } from '../../../../src/protocol/apis/alter-configs';
import { describeConfigsApi } from '../../../../src/protocol/apis/describe-configs';
import { incrementalAlterConfigsApi } from '../../../../src/protocol/apis/incremental-alter-configs';
import { listConfigResourcesApi } from '../../../../src/protocol/apis/list-config-resources';
import { groupResource, Operation } from '../../../support/config-requests';
import { ConsumerMember } from '../consumer-group-steps';
import { inEveryVersion, inLatestVersion } from '../script';
import type { Session } from '../session';
import { BROKER_RESOURCE, configList, createTopic, settle, succeeded, TOPIC_RESOURCE } from '../topic-steps';

const TIMEOUT = 'consumer.session.timeout.ms';
const INTERVAL = 'consumer.heartbeat.interval.ms';
const CLIENT_METRICS_RESOURCE = 16;

async function checkValues(s: Session, step: string, groupId: string) {
  await settle(s);
  const resources = [{ ...groupResource(groupId), configurationKeys: [TIMEOUT, INTERVAL] }];
  await s.check(step, describeConfigsApi, { resources, includeSynonyms: true });
}

const editing = inLatestVersion(incrementalAlterConfigsApi, "editing a group's settings", async (s) => {
  const groupId = s.name('g/1');
  const alter = (step: string, configs: Record<string, string | null>, configOperation = Operation.SET, id = groupId) =>
    s.check(step, incrementalAlterConfigsApi, {
      resources: [{ ...groupResource(id), configs: configList(configs).map((each) => ({ ...each, configOperation })) }],
    });
  await checkValues(s, 'a group with none', groupId);
  await checkValues(s, 'describing no group', '');
  await alter('a group that does not exist', { [TIMEOUT]: '50000', [INTERVAL]: '1234' });
  await checkValues(s, 'the settings', groupId);
  const member = new ConsumerMember(s, groupId, 'a', []);
  await member.join('a member is told the interval');
  await alter('below the minimum', { [INTERVAL]: '1' });
  await alter('above the maximum', { [TIMEOUT]: '60001' });
  await alter('a timeout within the interval', { [TIMEOUT]: '1234' });
  await alter('a bad value', { [TIMEOUT]: 'soon' });
  await alter('an unknown setting', { 'no.such.setting': '1' });
  await alter('appending to a number', { [TIMEOUT]: '1' }, Operation.APPEND);
  await alter('no group', { [TIMEOUT]: '50000' }, Operation.SET, '');
  await alter('deleting', { [INTERVAL]: null }, Operation.DELETE);
  await checkValues(s, 'the settings after deleting', groupId);
  await member.heartbeat('the member is told the default');
  const resources = [{ ...groupResource(groupId), configs: configList({ [INTERVAL]: '2000' }) }];
  await s.check('replacing all', alterConfigsApi, { resources });
  await checkValues(s, 'the settings after replacing', groupId);
});

const describingAll = inLatestVersion(describeConfigsApi, "all of a group's settings", async (s) => {
  const resources = [{ ...groupResource(s.name('g')), configurationKeys: null }];
  await s.check(
    'their number',
    describeConfigsApi,
    { resources },
    {
      view: ({ results }) => ({ count: results[0].configs.length }),
    },
  );
});

const listing = inEveryVersion(listConfigResourcesApi, 'each type', async (s) => {
  await createTopic(s, 't');
  const group = groupResource(s.name('g'));
  const resources = [{ ...group, configs: configList({ [TIMEOUT]: '50000' }) }];
  succeeded((await s.send(incrementalAlterConfigsApi, { resources })).responses[0]);
  await settle(s);
  const list = (step: string, ...resourceTypes: number[]) =>
    s.check(
      step,
      listConfigResourcesApi,
      { resourceTypes },
      {
        view: ({ configResources, ...reply }) => ({
          ...reply,
          resources: configResources.filter(
            (each) => s.owns(each.resourceName) || each.resourceType === BROKER_RESOURCE,
          ),
        }),
      },
    );
  await list('no types');
  if (s.version === 0) return;
  await list('groups', group.resourceType);
  await list('topics and brokers', TOPIC_RESOURCE, BROKER_RESOURCE);
  await list('client metrics', CLIENT_METRICS_RESOURCE);
  await list('an unknown type', TOPIC_RESOURCE, 99);
});

export const groupConfigScripts = [editing, describingAll, listing];
