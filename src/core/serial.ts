export type SerialQueue = <T>(work: () => Promise<T>) => Promise<T>;

/** Runs work one piece at a time, in order. A failure stops nothing else. Work must not await its own queue. */
export function serialQueue(): SerialQueue {
	let last: Promise<unknown> = Promise.resolve();
	return (work) => {
		const result = last.then(work);
		last = result.catch(() => {});
		return result;
	};
}
