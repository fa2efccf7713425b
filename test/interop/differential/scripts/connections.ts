import { apiVersionsApi, type ApiVersionsResponse } from '../../../../src/protocol/apis/api-versions';
import { heartbeatApi } from '../../../../src/protocol/apis/heartbeat';
import { metadataApi } from '../../../../src/protocol/apis/metadata';
import { produceApi } from '../../../../src/protocol/apis/produce';
import { Reader } from '../../../../src/protocol/wire/reader';
import { allApis } from '../../../support/all-apis';
import { makeBatch } from '../../../support/batches';
import { hex } from '../../../support/hex';
import { upTo } from '../../../support/up-to';
import { requestFrame } from '../../../support/wire-client';
import { inEveryVersion, inLatestVersion } from '../script';
import { CLOSED, type Session } from '../session';
import { checkContents, createTopic, produceTo } from '../topic-steps';

const software = { clientSoftwareName: 'differential-test', clientSoftwareVersion: '1.0' };
const isServed = ({ apiKey }: { apiKey: number }) => allApis.some(({ key }) => key === apiKey);
const isOurFeature = ({ name }: { name: string }) => ['group.version', 'transaction.version'].includes(name);

const versions = inEveryVersion(apiVersionsApi, 'ranges', async (s) => {
  const view = ({ errorCode, throttleTimeMs, apiKeys }: ApiVersionsResponse) => ({
    errorCode,
    throttleTimeMs,
    apiKeys: apiKeys.filter(isServed),
  });
  await s.check('the APIs that we serve', apiVersionsApi, software, { view });
  await s.check('the features that we have', apiVersionsApi, software, {
    view: ({ supportedFeatures, finalizedFeatures, finalizedFeaturesEpoch }) => ({
      supported: supportedFeatures.filter(isOurFeature),
      finalized: finalizedFeatures.filter(isOurFeature),
      hasEpoch: finalizedFeaturesEpoch >= 0,
    }),
  });
  await s.check('no software name', apiVersionsApi, {}, { view });
  await s.check('a software name with a space', apiVersionsApi, { ...software, clientSoftwareName: 'a b' }, { view });
  await s.check('a version that ends in a dot', apiVersionsApi, { ...software, clientSoftwareVersion: '1.' }, { view });
});

const extras = inLatestVersion(apiVersionsApi, 'beyond what we serve', async (s) => {
  const reply = await s.send(apiVersionsApi, software);
  s.note('other APIs', { count: reply.apiKeys.filter((api) => !isServed(api)).length });
  s.note('features', { count: reply.finalizedFeatures.length });
});

function frame(apiKey: number, version: number, body: Buffer, flexible = false, clientId: string | null = 'raw') {
  const writeBody: Parameters<typeof requestFrame>[1] = (writer) => {
    const at = writer.reserve(body.length);
    writer.buffer.set(body, at);
  };
  return requestFrame({ apiKey, version, flexible }, writeBody, -5, clientId);
}

/** Sends bytes on a new connection, and compares the reply byte for byte unless `read` is given. */
async function checkRaw(s: Session, step: string, bytes: Buffer, read = (reply: Buffer): object => ({ reply })) {
  const client = await s.connection(step);
  client.writeRaw(bytes);
  s.note(step, await client.nextFrame().then(read, () => CLOSED));
}

const unsupported = inLatestVersion(apiVersionsApi, 'versions that are not served', async (s) => {
  const readVersions = (reply: Buffer) => apiVersionsApi.codec(0).decodeResponse(new Reader().reset(reply, 4));
  await checkRaw(s, 'ApiVersions from the future', frame(apiVersionsApi.key, 99, hex('aabb'), true), readVersions);
  await checkRaw(s, 'a negative ApiVersions', frame(apiVersionsApi.key, -1, hex('')), readVersions);
  await checkRaw(s, 'an unknown API', frame(9999, 0, hex('')));
  await checkRaw(s, 'a negative API', frame(-1, 0, hex('')));
  for (const { key, name, minVersion, maxVersion } of allApis.filter((api) => api.key !== apiVersionsApi.key)) {
    await checkRaw(s, `${name} too new`, frame(key, maxVersion + 1, Buffer.alloc(64, 1), true));
    await checkRaw(s, `${name} too old`, frame(key, minVersion - 1, Buffer.alloc(64)));
  }
  for (const version of upTo(produceApi.minVersion)) {
    await checkRaw(s, `Produce ${version}`, frame(produceApi.key, version, hex('0001 00001000 00000000')));
    s.covered.add(`${produceApi.key}:${version}`);
  }
});

const frames = inLatestVersion(heartbeatApi, 'odd frames', async (s) => {
  const classic = hex('0001 67 00000001 0001 6d');
  const flexible = '02 67 00000001 02 6d 00';
  const cases = {
    'a sound frame': frame(heartbeatApi.key, 0, classic),
    'a null client id': frame(heartbeatApi.key, 0, classic, false, null),
    'bytes after the body': frame(heartbeatApi.key, 0, Buffer.concat([classic, hex('aabb')])),
    'unknown tags in header and body': frame(heartbeatApi.key, 4, hex(`01 07 01 aa ${flexible} 01 09 02 aabb`)),
    'a name that is not UTF-8': frame(heartbeatApi.key, 0, hex('0002 fffe 00000001 0001 6d')),
    'a body cut short': frame(heartbeatApi.key, 0, classic.subarray(0, -1)),
    'a null where none may be': frame(heartbeatApi.key, 0, hex('ffff 00000001 0001 6d')),
    'an array longer than the frame': frame(metadataApi.key, 1, hex('7fffffff')),
    'a header cut short': hex('00000003 000c00'),
    'an empty frame': hex('00000000'),
    'a negative size': hex('ffffffff'),
    'a size over the limit': hex('06400001'),
    'an HTTP request': Buffer.from('GET / HTTP/1.1\r\n\r\n'),
  };
  for (const [step, bytes] of Object.entries(cases)) await checkRaw(s, step, bytes);
});

const pipelining = inLatestVersion(produceApi, 'pipelined requests', async (s) => {
  const topic = await createTopic(s, 't');
  await Promise.all(
    upTo(5).flatMap((index) => [
      s.check(`write ${index}`, produceApi, produceTo(topic, makeBatch([String(index)]))),
      checkContents(s, `read ${index}`, topic),
    ]),
  );
});

export const connectionScripts = [versions, extras, unsupported, frames, pipelining];
