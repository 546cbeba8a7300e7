// Other amounts, on cells of similar test rows. `evaluation/plans.py` says what the sums mean.
(() => {
  const data = JSON.parse(document.getElementById("what-if").textContent);
  const form = document.getElementById("amounts");
  const rows = data.cells[0].rows;
  const sum = (values) => values.reduce((total, value) => total + value, 0);

  function readAmounts() {
    const read = (within, name) => +within.querySelector(`[name=${name}]`).value;
    return [...form.querySelectorAll(".action")].map((action) => ({
      saved: read(form, "event_cost") * read(action, "success_rate") / 100,
      cost: read(action, "action_cost"),
      alarm: read(action, "false_alarm_cost"),
    }));
  }

  const earned = (a, stake, actions, alarms) => a.saved * stake - a.cost * actions - a.alarm * alarms;
  const ofPlan = (amounts, plan) => sum(plan.map((own, k) => earned(amounts[k], own.stake, own.actions, own.alarms)));

  // Each of these is actions by cells.
  const gains = (amounts, kind) => data.cells.map((own, k) => rows.map((_, c) =>
    earned(amounts[k], own[kind + "stake"][c], own[kind + "actions"][c], own[kind + "alarms"][c])));
  const uses = (amounts, limit) => data.cells.map((own, k) => rows.map((size, c) =>
    !limit.actions.includes(k) ? 0 : limit.isBudget ? amounts[k].cost * own.expected_actions[c] : size));
  const total = (shares, values) => sum(shares.map((own, k) => sum(own.map((share, c) => share * values[k][c]))));

  // The share of each cell that gets each action. Near a tie, `blur` splits the cell.
  function shares(expected, limits, blur) {
    const found = expected.map(() => []);
    rows.forEach((size, c) => {
      const net = expected.map((own, k) => (own[c] - sum(limits.map((l) => l.price * l.use[k][c]))) / size / blur);
      const best = Math.max(0, ...net);
      const weights = net.map((value, k) => expected[k][c] > 0 ? Math.exp(value - best) : 0);
      const all = Math.exp(-best) + sum(weights);
      weights.forEach((weight, k) => found[k].push(weight / all));
    });
    return found;
  }

  // Each limit gets the lowest price at which it holds. They pull at one another, hence the rounds.
  function choose(amounts) {
    const expected = gains(amounts, "expected_");
    const limits = data.limits.map((limit) => ({ most: limit.most, use: uses(amounts, limit), price: 0 }));
    const largest = Math.max(1e-9, ...expected.flatMap((own) => own.map((gain, c) => gain / rows[c])));
    const usual = sum(rows.map((_, c) => Math.max(0, ...expected.map((own) => own[c])))) / sum(rows) || 1;
    const blurs = limits.length > 1 ? [0.3, 0.3, 0.1, 0.1, 0.1, 0.03, 0.03, 0.03, 0.03, 0.01, 0.01, 0.01] : [0.003];
    for (const blur of blurs) {
      for (const limit of limits) {
        const holds = (price) => (limit.price = price, total(shares(expected, limits, blur * usual), limit.use) <= limit.most);
        if (holds(0)) continue;
        let low = 0, high = largest * limit.most / total(expected.map(() => rows.map(() => 1)), limit.use);
        while (!holds(high)) [low, high] = [high, 4 * high];
        for (let step = 0; step < 18; step++) holds((low + high) / 2) ? high = limit.price : low = limit.price;
        limit.price = high;
      }
    }
    const found = shares(expected, limits, blurs.at(-1) * usual);
    const over = Math.max(1, ...limits.map((limit) => total(found, limit.use) / limit.most || 0));
    return { shares: found.map((own) => own.map((share) => share / over)), isLimited: limits.some((l) => l.price > 0) };
  }

  function price(amounts, asTested) {
    const { shares, isLimited } = choose(amounts);
    const kept = ofPlan(amounts, data.kept);
    const gain = asTested ? kept : total(shares, gains(amounts, ""));
    const [a] = amounts;
    const breakEven = asTested ? data.threshold : (a.cost + a.alarm) / (a.saved + a.alarm);
    const lastTaken = Math.min(...data.cells[0].lowest_risk.filter((_, c) => shares[0][c] > 0.01));
    const rivals = data.alternatives.map((plan) => ofPlan(amounts, plan));
    // At other amounts, another action may be the best one to give to all.
    if (data.mayActOnAll && !asTested) rivals.push(...gains(amounts, "").map(sum));
    return {
      acted: asTested ? sum(data.kept.map((own) => own.rows)) : total(shares, shares.map(() => rows)),
      threshold: isLimited ? Math.max(breakEven, lastTaken) : breakEven,
      gain,
      kept,
      lead: gain - Math.max(...rivals),
    };
  }

  const whole = (value) =>
    Math.abs(value).toLocaleString("en-US", { maximumFractionDigits: 0, roundingMode: "halfEven" });
  const money = (value) =>
    (value <= -0.5 ? "-" : "") + data.currency + (/\p{L}$/u.test(data.currency) ? " " : "") + whole(value);
  const formats = {
    acted: whole,
    threshold: (value) => value < 1 ? (100 * value).toFixed(value < 0.001 ? 3 : 1) + "%" : "never pays",
    gain: money,
    kept: money,
    lead: money,
  };

  function update() {
    const valid = form.checkValidity();
    const asTested = [...form.querySelectorAll("input")].every((input) => +input.value === +input.defaultValue);
    const result = valid ? price(readAmounts(), asTested) : {};
    document.getElementById("amounts-error").hidden = valid;
    for (const [name, format] of Object.entries(formats)) {
      const shown = document.getElementById("what-if-" + name);
      if (!shown) continue;
      shown.textContent = valid ? format(result[name]) : "–";
      shown.dataset.value = result[name];
    }
  }

  form.addEventListener("input", update);
  form.addEventListener("reset", () => setTimeout(update));
  form.addEventListener("submit", (event) => event.preventDefault());
  // Going back, a browser may put earlier entries into the form after this script has run.
  addEventListener("pageshow", () => setTimeout(update));
  update();
})();
