export const hex = (text: string) => Buffer.from(text.replaceAll(' ', ''), 'hex');
