import { alterConfigsApi } from '../../../../src/protocol/apis/alter-configs';
import { describeConfigsApi } from '../../../../src/protocol/apis/describe-configs';
import { incrementalAlterConfigsApi } from '../../../../src/protocol/apis/incremental-alter-configs';
import { produceApi } from '../../../../src/protocol/apis/produce';
import { makeBatch } from '../../../support/batches';
import { inEveryVersion, inLatestVersion } from '../script';
import type { Session } from '../session';
import {
  BROKER_RESOURCE,
  configList,
  createTopic,
  MISSING_TOPIC,
  produceTo,
  settle,
  TOPIC_RESOURCE,
} from '../topic-steps';

const [SET, DELETE, APPEND, SUBTRACT] = [0, 1, 2, 3];
const OTHER_RESOURCES = { 'client metrics': 16, "a broker's loggers": 8 };

const topic = (resourceName: string) => ({ resourceType: TOPIC_RESOURCE, resourceName });
const broker = (resourceName: string) => ({ resourceType: BROKER_RESOURCE, resourceName });
const edit = (configOperation: number, name: string, value: string | null = null) => ({ name, configOperation, value });

async function checkValues(s: Session, step: string, resource: object, ...configurationKeys: string[]) {
  await settle(s);
  await s.check(step, describeConfigsApi, { resources: [{ ...resource, configurationKeys }], includeSynonyms: true });
}

const describing = inEveryVersion(describeConfigsApi, 'topics and brokers', async (s) => {
  const { name } = await createTopic(s, 't', 1, { 'retention.ms': '1000', 'cleanup.policy': 'compact, delete' });
  const describe = (step: string, resources: object[], configurationKeys: string[] | null = null, options = {}) =>
    s.check(step, describeConfigsApi, {
      resources: resources.map((each) => ({ ...each, configurationKeys })),
      ...options,
    });
  await describe('a topic', [topic(name)]);
  await describe('with synonyms and documentation', [topic(name)], null, {
    includeSynonyms: true,
    includeDocumentation: s.version >= 3,
  });
  await describe('chosen keys', [topic(name)], ['retention.ms', 'retention.ms', 'no.such.setting']);
  await describe('an empty list of keys', [topic(name)], []);
  await describe(
    'an internal topic',
    [topic('__consumer_offsets')],
    ['cleanup.policy', 'segment.bytes', 'compression.type'],
  );
  await describe('missing and illegal topics', [topic(MISSING_TOPIC.name), topic('a/b'), topic('')]);
  await describe('one topic twice', [topic(name), topic(name)], ['retention.ms']);
  await describe('no resources', []);
  const keys = [
    'node.id',
    'num.partitions',
    'log.retention.ms',
    'log.retention.hours',
    'message.max.bytes',
    'auto.create.topics.enable',
  ];
  await describe('this broker', [broker('1')], keys, { includeSynonyms: true });
  await describe('other brokers', [broker('7'), broker('one')], keys);
  await describe('the default of all brokers', [broker('')], keys);
  await describe('an unknown kind of resource', [{ resourceType: 99, resourceName: 'x' }]);
});

const otherResources = inLatestVersion(describeConfigsApi, 'other kinds of resource', async (s) => {
  for (const [kind, resourceType] of Object.entries(OTHER_RESOURCES)) {
    const resources = [{ resourceType, resourceName: '1', configurationKeys: ['no.such.setting'] }];
    await s.check(kind, describeConfigsApi, { resources });
  }
});

const replacing = inEveryVersion(alterConfigsApi, 'replacing all settings', async (s) => {
  const resource = topic((await createTopic(s, 't', 1, { 'retention.ms': '1000' })).name);
  const alter = (step: string, configs: object[], target = resource, validateOnly = false) =>
    s.check(step, alterConfigsApi, { resources: [{ ...target, configs }], validateOnly });
  const configs = configList({ 'segment.ms': '5000' });
  await alter('a setting', configs);
  await alter('only validating', configList({ 'segment.ms': '6000' }), resource, true);
  await alter('a bad value', configList({ 'segment.ms': 'soon' }));
  await alter('an unknown setting', configList({ 'no.such.setting': '1' }));
  await alter('a null value', configList({ 'segment.ms': null }));
  await alter('one setting twice', [...configs, ...configs]);
  await alter('a missing topic', configs, topic(MISSING_TOPIC.name));
  await alter('no topic name', configs, topic(''));
  await alter('another broker', [], broker('7'));
  await alter('an unknown kind of resource', configs, { resourceType: 99, resourceName: 'x' });
  await checkValues(s, 'the settings', resource, 'retention.ms', 'segment.ms');
  await alter('no settings', []);
  await checkValues(s, 'the settings after none', resource, 'segment.ms');
});

const editing = inEveryVersion(incrementalAlterConfigsApi, "editing a topic's settings", async (s) => {
  const made = await createTopic(s, 't', 1, { 'retention.ms': '1000' });
  const resource = topic(made.name);
  const alter = (step: string, ...configs: object[]) =>
    s.check(step, incrementalAlterConfigsApi, { resources: [{ ...resource, configs }] });
  await alter(
    'set, delete and append',
    edit(SET, 'max.message.bytes', '10'),
    edit(DELETE, 'retention.ms'),
    edit(APPEND, 'cleanup.policy', 'compact'),
  );
  await checkValues(s, 'the settings', resource, 'max.message.bytes', 'retention.ms', 'cleanup.policy');
  await s.check('a new limit in force', produceApi, produceTo(made, makeBatch([{ key: 'k' }])));
  await alter('appending what is there', edit(APPEND, 'cleanup.policy', 'compact,delete'));
  await alter('subtracting', edit(SUBTRACT, 'cleanup.policy', 'delete,absent'));
  await alter('appending a bad value', edit(APPEND, 'cleanup.policy', 'shred'));
  await alter('appending to a number', edit(APPEND, 'retention.ms', '1'));
  await alter('appending to an unknown setting', edit(APPEND, 'no.such.setting', '1'));
  await alter('a good and a bad value', edit(SET, 'segment.ms', '5000'), edit(SET, 'retention.ms', 'soon'));
  await alter('setting null', edit(SET, 'segment.ms'));
  await alter('setting an unknown setting', edit(SET, 'no.such.setting', '1'));
  await alter('deleting an unknown setting', edit(DELETE, 'no.such.setting'));
  await alter('one setting twice', edit(SET, 'segment.ms', '1'), edit(DELETE, 'segment.ms'));
  await alter('an unknown operation', edit(9, 'segment.ms', '1'));
  await alter('no edits');
  const configs = [edit(SET, 'segment.ms', '7000')];
  await s.check('only validating', incrementalAlterConfigsApi, {
    resources: [{ ...resource, configs }],
    validateOnly: true,
  });
  await s.check('one topic twice', incrementalAlterConfigsApi, { resources: [resource, resource] });
  const strays = [topic(MISSING_TOPIC.name), topic(''), topic('a/b'), { resourceType: 99, resourceName: 'x' }];
  await s.check('bad resources', incrementalAlterConfigsApi, {
    resources: strays.map((each) => ({ ...each, configs })),
  });
  await checkValues(s, 'the settings at the end', resource, 'cleanup.policy', 'segment.ms');
});

const brokerEditing = inLatestVersion(incrementalAlterConfigsApi, "editing a broker's settings", async (s) => {
  const { name } = await createTopic(s, 't');
  const alter = (step: string, brokerName: string, ...configs: object[]) =>
    s.check(step, incrementalAlterConfigsApi, { resources: [{ ...broker(brokerName), configs }] });
  await alter('for all brokers', '', edit(SET, 'log.roll.ms', '900000000'));
  await checkValues(s, 'the default of all brokers', broker(''), 'log.roll.ms');
  await alter('for this broker', '1', edit(SET, 'log.roll.ms', '800000000'));
  await checkValues(s, 'this broker', broker('1'), 'log.roll.ms');
  await checkValues(s, 'a topic that inherits it', topic(name), 'segment.ms');
  await alter('a bad value', '1', edit(SET, 'log.roll.ms', 'soon'));
  await alter('a setting that needs a restart', '1', edit(SET, 'auto.create.topics.enable', 'false'));
  await alter('another broker', '7', edit(SET, 'log.roll.ms', '1'));
  await alter('a name that is no number', 'one', edit(SET, 'log.roll.ms', '1'));
  await alter('an unknown setting', '1', edit(SET, 'no.such.setting', '1'));
  await alter('undoing for this broker', '1', edit(DELETE, 'log.roll.ms'), edit(DELETE, 'no.such.setting'));
  await alter('undoing for all brokers', '', edit(DELETE, 'log.roll.ms'));
  await checkValues(s, 'the topic at the end', topic(name), 'segment.ms');
});

export const configScripts = [describing, otherResources, replacing, editing, brokerEditing];
