import { createHash } from 'node:crypto';

const MAX_ANSWERS = 64;

/** Lets a page that lost a reply ask again, without the work being done twice. */
export class RecentAnswers<Answer> {
  private readonly answers = new Map<string, Promise<Answer>>();

  /** `work` may reject only if it changed nothing, since that isn't remembered. */
  answer(ask: unknown, work: () => Promise<Answer>): Promise<Answer> {
    const key = createHash('sha256').update(JSON.stringify(ask)).digest('base64');
    let answer = this.answers.get(key);
    if (answer !== undefined) return answer;
    this.answers.set(key, (answer = work()));
    answer.catch(() => this.answers.delete(key));
    for (const oldest of [...this.answers.keys()].slice(0, -MAX_ANSWERS)) this.answers.delete(oldest);
    return answer;
  }
}
