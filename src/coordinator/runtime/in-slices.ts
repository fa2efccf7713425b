import { type Clock, yieldTurn } from '../../ports/clock';

const IDS_PER_TURN = 1000;

/** For a request that names many groups or transactional ids, so that it can't starve heartbeats or fill memory. */
export async function answerInSlices<Item, Reply>(
  items: readonly Item[],
  clock: Clock,
  answer: (item: Item) => Promise<Reply>,
): Promise<Reply[]> {
  const replies: Reply[] = [];
  for (let start = 0; start < items.length; start += IDS_PER_TURN) {
    if (start > 0) await yieldTurn(clock);
    replies.push(...(await Promise.all(items.slice(start, start + IDS_PER_TURN).map(answer))));
  }
  return replies;
}
