/** The user's changes on the `/todos` screen. A change by anyone else ends them, so that undo never takes theirs back. */
import type { List } from "./list.ts";
import type { Plan } from "./plan.ts";
import type { TodoCall } from "./schema.ts";

export class UndoHistory {
	private earlier: List[] = [];
	private latest: List | undefined;
	private readonly plan: Plan;

	constructor(plan: Plan) {
		this.plan = plan;
	}

	get canUndo(): boolean {
		return this.earlier.length > 0 && this.plan.list === this.latest;
	}

	run(call: TodoCall): void {
		const earlier = [...(this.canUndo ? this.earlier : []), this.plan.list];
		this.plan.run(call, "user");
		this.earlier = earlier;
		this.latest = this.plan.list;
	}

	undo(): void {
		this.plan.revertTo(this.earlier.at(-1) ?? this.plan.list);
		this.earlier.pop();
		this.latest = this.plan.list;
	}
}
