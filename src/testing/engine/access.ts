import { isDeepStrictEqual } from 'node:util';
import type { Admin } from '../../client/api/admin';
import type { NewAcl } from '../../client/api/admin-access';
import { ClientError } from '../../client/client-error';
import type { ClusterImage } from '../../metadata/cluster-image';
import { listed, NotYet, type Errand } from './errand';
import type { Stage } from './stage';

/** Who may connect, as plain data. */
export interface AccessPlan {
  /** The test's listener, and then the one for the brokers and the kit. */
  readonly listenerNames: readonly string[];
  readonly kitPassword: string;
  readonly scramUsers: readonly (readonly [name: string, password: string])[];
  readonly acls: readonly NewAcl[];
  readonly hasAuthorizer: boolean;
}

/** At the start. What an earlier start has left in a folder stays. */
export async function admit(stage: Stage, errand: Errand): Promise<void> {
  const { scramUsers = [], acls = [] } = stage.access ?? {};
  if (scramUsers.length + acls.length === 0) return;
  await change(stage, errand, async (admin) => {
    // A request may name each user only once.
    const logins = (['SCRAM-SHA-256', 'SCRAM-SHA-512'] as const).map((mechanism) =>
      admin.setScramCredentials(
        scramUsers.map(([user, password]) => ({ user, password, mechanism })),
        errand.wait,
      ),
    );
    await Promise.all([...logins, admin.createAcls(acls, errand.wait)]);
  });
}

/** The new ones come before the old ones go, so a right that both give is never lost. */
export async function setAcls(stage: Stage, acls: readonly NewAcl[], errand: Errand): Promise<void> {
  if (stage.access?.hasAuthorizer !== true) {
    throw new ClientError('INVALID_STATE', 'The cluster checks no ACLs. Start it with acls, which may be empty.');
  }
  await change(stage, errand, async (admin) => {
    const before = await admin.describeAcls({}, errand.wait);
    const wanted = await admin.createAcls(acls, errand.wait);
    const outdated = before.filter((old) => !wanted.some((acl) => isDeepStrictEqual(acl, old)));
    await admin.deleteAcls(outdated, errand.wait);
  });
}

/** An entry that changes gets a new key. */
function entriesIn({ access }: ClusterImage): string {
  return [...access.entries.keys()].sort().join();
}

/** The broker that answers has the change, so once they all agree, all have it. */
async function change(stage: Stage, errand: Errand, job: (admin: Admin) => Promise<void>): Promise<void> {
  await stage.observer.withClient((client) => job(client.admin()));
  await errand.until('every broker to know the users and ACLs', () => {
    const behind = stage.running.filter(({ image }) => entriesIn(image) !== entriesIn(stage.image));
    return behind.length === 0 || new NotYet(`Behind: broker ${listed(behind.map(({ id }) => String(id)))}.`);
  });
}
