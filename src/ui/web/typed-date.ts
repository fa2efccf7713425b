const DATE_AND_TIME = /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d(?::\d\d(?:\.\d{1,3})?)?) ?(Z|[+-]\d\d:\d\d)?)?$/;

/** A date from 1970 on, with or without a time, in the browser's zone unless it names another. */
export function dateMsIn(text: string): number | undefined {
  const [, date, time = '00:00', zone = ''] = DATE_AND_TIME.exec(text.trim()) ?? [];
  if (date === undefined) return undefined;
  // Some engines take 30 February for a day in March.
  const isRealDate = new Date(date).getUTCDate() === Number(date.slice(-2));
  const timeMs = Date.parse(`${date}T${time}${zone}`);
  return isRealDate && timeMs >= 0 ? timeMs : undefined;
}
