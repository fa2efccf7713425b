/** Whether the job ended in time. If not, it goes on. */
export async function endsWithin(timeoutMs: number, job: Promise<unknown>): Promise<boolean> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<boolean>((resolve) => (timer = setTimeout(resolve, timeoutMs, false)));
  return Promise.race([job.then(() => true), late]).finally(() => clearTimeout(timer));
}
