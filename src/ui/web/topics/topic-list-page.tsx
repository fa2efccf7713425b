import type { VNode } from 'preact';
import { count } from '../format';
import { Page } from '../parts/page';
import { SearchBox } from '../parts/search-box';
import { Empty, Loaded } from '../parts/states';
import { Pager, Table } from '../parts/table';
import { paths } from '../paths';
import { REFRESH_MS, useAnswer } from '../use-answer';
import { useList } from '../use-parameters';

export function TopicListPage(): VNode {
  const { ask, setSearch, setPage, sorting } = useList(['name']);
  const asked = useAnswer('listTopics', ask, REFRESH_MS);
  return (
    <Page title="Topics">
      <div class="row">
        <SearchBox label="Search topics" value={ask.search} onInput={setSearch} />
      </div>
      <Loaded asked={asked}>
        {(list) => (
          <div class="card">
            {list.rows.length === 0 ? (
              <Empty title="No topics" />
            ) : (
              <Table
                label="Topics"
                rows={list.rows}
                keyOf={({ topic }) => topic}
                sorting={sorting}
                columns={[
                  { label: 'Name', sortName: 'name', cell: ({ topic }) => <a href={paths.topic(topic)}>{topic}</a> },
                  { label: 'Partitions', isNumber: true, cell: (row) => count(row.partitionCount) },
                ]}
              />
            )}
            <Pager {...list} setPage={setPage} />
          </div>
        )}
      </Loaded>
    </Page>
  );
}
