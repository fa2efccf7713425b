import './overview.css';
import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import type { BrokerDetails } from '../../api/overview';
import { call } from '../calls';
import { bytes, count, short } from '../format';
import { Figures, type Figure } from '../parts/card';
import { ChangeButton, FormDialog } from '../parts/dialog';
import { Name } from '../parts/name';
import { announce } from '../parts/notices';
import { Page } from '../parts/page';
import { Loaded } from '../parts/states';
import { paths } from '../paths';
import { REFRESH_MS, useAnswer } from '../use-answer';
import { AilingPartitions, LargestTopics, LogDirs } from './broker-cards';
import { BrokerSettings } from './broker-settings';
import { BrokerBadges } from './broker-state';
import { worded } from './problem-words';
import { Gaps, Problems } from './problems';

export function BrokerPage({ id }: { readonly id: number }): VNode {
  const asked = useAnswer('describeBroker', { id }, REFRESH_MS);
  const known = asked.answer;
  const badges = known && (
    <>
      <BrokerBadges broker={known} />
      <span class="muted">
        {known.address !== null && <Name text={known.address} />}
        {known.rack !== null && (
          <>
            , rack <Name text={known.rack} />
          </>
        )}
      </span>
    </>
  );
  return (
    <Page
      title={`Broker ${id}`}
      trail={[{ label: 'Overview', href: paths.overview() }]}
      badges={badges}
      actions={known?.state === 'down' && <ForgetButton broker={known} />}
    >
      <Loaded asked={asked}>
        {(broker) => (
          <>
            {(broker.problems.length > 0 || broker.gaps.length > 0) && (
              <section class="card" aria-label="Health">
                {broker.problems.length > 0 && (
                  <Problems problems={broker.problems.map((each) => ({ ...worded(each), links: [] }))} />
                )}
                <Gaps gaps={broker.gaps} />
              </section>
            )}
            <Figures figures={figuresOf(broker)} />
            {broker.ailingCount > 0 && <AilingPartitions broker={broker} />}
            {broker.logDirs !== null && (
              <div class="columns">
                <LogDirs logDirs={broker.logDirs} />
                <LargestTopics largest={broker.largest} />
              </div>
            )}
            {broker.state === 'up' ? (
              <BrokerSettings id={id} />
            ) : (
              <p class="muted">Its settings and disks can be read once it answers again.</p>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function figuresOf(broker: BrokerDetails): Figure[] {
  const { outOfSyncCount } = broker;
  return [
    { label: 'Leaders', value: count(broker.leaderCount), note: `preferred for ${count(broker.preferredCount)}` },
    { label: 'Replicas', value: count(broker.replicaCount) },
    { label: 'Out of sync', value: count(outOfSyncCount), tone: outOfSyncCount > 0 ? 'warn' : undefined },
    { label: 'Throughput', value: short(broker.offsetsPerSecond), note: 'offsets a second, as leader' },
    { label: 'Size', value: bytes(broker.sizeBytes) },
  ];
}

function ForgetButton({ broker: { id, replicaCount } }: { readonly broker: BrokerDetails }): VNode {
  const { route } = useLocation();
  const forget = async (): Promise<void> => {
    await call('forgetBroker', { id });
    announce(`Broker ${id} is no longer shown.`);
    route(paths.overview());
  };
  return (
    <ChangeButton
      label="Forget this broker"
      obstacle={replicaCount > 0 ? 'It still has replicas. Reassign them first.' : undefined}
      dialog={(close) => (
        <FormDialog title={`Forget broker ${id}?`} submitLabel="Forget" onSubmit={forget} onClose={close}>
          <p>
            The console stops showing it as down, to everyone. The cluster isn't changed. If it returns, it shows again.
          </p>
        </FormDialog>
      )}
    />
  );
}
