import { alterUserScramCredentialsApi } from '../../../../src/protocol/apis/alter-user-scram-credentials';
import { describeUserScramCredentialsApi } from '../../../../src/protocol/apis/describe-user-scram-credentials';
import { inEveryVersion } from '../script';
import type { Session } from '../session';
import { settle, succeeded } from '../topic-steps';

const upsertion = (name: string, mechanism = 1, rest: object = {}) => ({
  name,
  mechanism,
  iterations: 4096,
  salt: Buffer.from('salt'),
  saltedPassword: Buffer.alloc(mechanism === 1 ? 32 : 64, 7),
  ...rest,
});

/** The normaliser sorts a list by `name`. */
const named = <Result extends { user: string }>(results: Result[]) =>
  results.map(({ user, ...rest }) => ({ name: user, ...rest }));

const alter = (s: Session, step: string, upsertions: object[], deletions: { name: string; mechanism: number }[] = []) =>
  s.check(step, alterUserScramCredentialsApi, { upsertions, deletions }, { view: ({ results }) => named(results) });

async function describe(s: Session, step: string, names: string[] | null) {
  await settle(s);
  await s.check(
    step,
    describeUserScramCredentialsApi,
    { users: names && names.map((name) => ({ name })) },
    {
      view: ({ results, ...reply }) => ({
        ...reply,
        results: named(results.filter(({ user }) => user === '' || s.owns(user))).map((result) => ({
          ...result,
          credentialInfos: result.credentialInfos.toSorted((left, right) => left.mechanism - right.mechanism),
        })),
      }),
    },
  );
}

const altering = inEveryVersion(alterUserScramCredentialsApi, 'good and bad changes together', async (s) => {
  const [a, b, c] = [s.name('a'), s.name('b'), s.name('c=, /😀')];
  await alter(s, 'nothing', []);
  await alter(s, 'new users', [upsertion(a), upsertion(b, 2), upsertion(c, 1, { iterations: 16_384 })]);
  await alter(s, 'a second mechanism, and a new password', [upsertion(a, 2), upsertion(b, 2, { iterations: 5000 })]);
  await alter(s, 'bad credentials', [
    upsertion(''),
    upsertion(s.name('few'), 1, { iterations: 4095 }),
    upsertion(s.name('many'), 2, { iterations: 16_385 }),
    upsertion(s.name('default'), 1, { iterations: -1 }),
    upsertion(s.name('mechanism 0'), 0),
    upsertion(s.name('mechanism 3'), 3),
    upsertion(s.name('short'), 1, { saltedPassword: Buffer.alloc(3) }),
  ]);
  await alter(s, 'one user twice', [upsertion(s.name('d')), upsertion(s.name('d')), upsertion(s.name('e'))]);
  await alter(s, 'both mechanisms at once', [upsertion(s.name('f'), 1), upsertion(s.name('f'), 2)]);
  await alter(s, 'a change and a deletion', [upsertion(a)], [{ name: a, mechanism: 2 }]);
  await describe(s, 'what is there', null);
  await alter(
    s,
    'deletions',
    [],
    [a, b, c, '', s.name('absent')].map((name) => ({ name, mechanism: 1 })),
  );
  await alter(s, 'deleting an unknown mechanism', [], [{ name: a, mechanism: 0 }]);
  await alter(
    s,
    'one deletion twice',
    [],
    [a, a].map((name) => ({ name, mechanism: 2 })),
  );
  await describe(s, 'what is left', null);
  await alter(s, 'no salted password', [upsertion(s.name('g'), 1, { saltedPassword: Buffer.alloc(0) })]);
  await alter(s, 'no salt', [upsertion(s.name('h'), 1, { salt: Buffer.alloc(0) })]);
});

const describing = inEveryVersion(describeUserScramCredentialsApi, 'some users, and all', async (s) => {
  const [a, b] = [s.name('a'), s.name('b')];
  await describe(s, 'nobody yet', null);
  (await s.send(alterUserScramCredentialsApi, { upsertions: [upsertion(a), upsertion(b, 2)] })).results.forEach(
    succeeded,
  );
  await describe(s, 'all', null);
  await describe(s, 'an empty list', []);
  await describe(s, 'known and unknown', [a, s.name('absent'), '']);
  await describe(s, 'one twice', [a, b, a]);
});

export const scramUserScripts = [altering, describing];
