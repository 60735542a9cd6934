type SerialQueue = <T>(work: () => Promise<T>) => Promise<T>;

/** Runs work one piece at a time, in order. A failure stops nothing else. Work must not await its own queue. */
export function serialQueue(): SerialQueue {
	let last: Promise<unknown> = Promise.resolve();
	return (work) => {
		const result = last.then(work);
		last = result.catch(() => {});
		return result;
	};
}

/** Like {@link serialQueue}, but up to `width` pieces run side by side. */
export function limitedQueue(width: number): SerialQueue {
	const waiting: (() => void)[] = [];
	let running = 0;
	return async (work) => {
		if (running < width) running++;
		else await new Promise<void>((resolve) => waiting.push(resolve));
		try {
			return await work();
		} finally {
			const next = waiting.shift();
			if (next) next();
			else running--;
		}
	};
}
