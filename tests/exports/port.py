"""docs/calibrator-file.md, followed step by step in plain Python."""

from math import exp, inf, isfinite, log, log1p


def clip(value, low, high):
    return min(max(value, low), high)


def sigmoid(t):
    return 1 / (1 + exp(-t)) if t > -700 else exp(t)


def softmax(ts):
    powers = [exp(t - max(ts)) for t in ts]
    return [power / sum(powers) for power in powers]


def interpolate(v, x, y):
    if v <= x[0] or v >= x[-1]:
        return y[0] if v <= x[0] else y[-1]
    j = sum(knot <= v for knot in x) - 1
    return (y[j + 1] - y[j]) / (x[j + 1] - x[j]) * (v - x[j]) + y[j]


def number_in(cell, columns, scale):
    """A word's position, a list of tokens' one score, or the number as it is."""
    if levels := columns.get("levels"):
        return [level.strip().lower() for level in levels].index(cell.strip().lower())
    if not isinstance(cell, list):
        return cell
    if not cell:
        raise ValueError("no tokens")
    if columns["tokens"] == "first":
        return cell[0]
    certain = {"probability": 1, "percent": 100}.get(scale)
    logs = [log(p / certain) if p else -inf for p in cell] if certain else cell
    total = sum(logs) / (len(logs) if columns["tokens"] == "mean" else 1)
    return certain * exp(total) if certain else total


def normalized(row, scale):
    if scale == "logit" or len(row) == 1:
        return row
    if scale == "log-probability":
        return [s - max(row) - log(sum(exp(other - max(row)) for other in row)) for s in row]
    if min(row) < 0 or not sum(row) > 0:
        raise ValueError("no sum")
    return [score / sum(row) * (100 if scale == "percent" else 1) for score in row]


def clean(row, scale):
    if any(score != score for score in row):
        raise ValueError("missing")
    if scale == "score":
        if not isfinite(row[0]):
            raise ValueError("infinite")
        return row
    if scale == "logit":
        row = [clip(score, -1e6, 1e6) for score in row]
        return [row[1] - row[0]] if len(row) == 2 else row
    if scale != "probability":
        row = [score / 100 if scale == "percent" else exp(min(score, 1)) for score in row]
    if not all(-0.005 <= p <= 1.005 for p in row):
        raise ValueError("out of range")
    row = [clip(p, 0, 1) for p in row]
    if len(row) > 1:
        total = 0
        for p in row:
            total += p
        if abs(total - 1) > min(0.02 + 0.005 * len(row), 0.2):
            raise ValueError("wrong sum")
        if abs(total - 1) > 2**-19:
            row = [p / total for p in row]
    return row[1:] if len(row) == 2 else row


def one_score(shape, given, s, logits):
    e = given.get("epsilon")
    z = s if logits or e is None else log((s + e) / (1 - s + e))
    match shape:
        case "identity":
            return sigmoid(s) if logits else s
        case "temperature":
            return sigmoid(z / given["temperature"])
        case "sigmoid":
            return sigmoid(given["a"] * z + given["b"])
        case "beta":
            if logits:
                u, v = (min(side, 0) - log1p(exp(-abs(s))) for side in (s, -s))
            else:
                u, v = log(s + e), log(1 - s + e)
            return sigmoid(given["a"] * u - given["b"] * v + given["c"])
        case "steps":
            return given["values"][sum(cut < s for cut in given["cuts"])]
        case "curve":
            return clip(interpolate(s, given["x"], given["y"]), 0, 1)
        case "logit-curve":
            return sigmoid(interpolate(z, given["x"], given["y"]))
        case "ranked":
            x, t = given["x"], given["direction"] * s
            d = (t - clip(t, x[0], x[-1])) / (x[-1] - x[0])
            rank = interpolate(t, x, given["y"]) + d / (1 + abs(d))
            return one_score(given["then"]["shape"], given["then"]["parameters"], rank, True)
    raise KeyError(shape)


def several_scores(shape, given, row, logits):
    own = softmax(row) if logits else row
    if shape == "identity":
        return own
    if shape == "one-versus-rest":
        if logits:
            others = sum(p for p in own if p <= 0.75)
            row = [log((p + 1e-300) / ((others if p > 0.75 else 1 - p) + 1e-300)) for p in own]
        parts = zip(given["maps"], row, strict=True)
        f = [one_score(part["shape"], part["parameters"], s, logits) for part, s in parts]
        return [value / sum(f) for value in f] if sum(f) else own
    x = row if logits else [log(p + given["epsilon"]) for p in row]
    if "temperature" in given:
        x = [z / given["temperature"] for z in x]
        if shape == "temperature":
            return softmax(x)
        x = [t - max(x) - log(sum(exp(other - max(x)) for other in x)) for t in x]
    mixed = [
        sum(w * value for w, value in zip(weights, x, strict=True))
        if isinstance(weights, list)
        else weights * x[k]
        for k, weights in enumerate(given["weights"])
    ]
    return softmax([t + bias for t, bias in zip(mixed, given["bias"], strict=True)])


def segment_labels(column):
    if column["form"] != "ranges":
        return [*column["values"], "(missing)"]
    edges = [f"{edge:.15g}" for edge in column["edges"]]
    if not edges:
        return ["any number", "(missing)"]
    between = [f"{edges[i]} to under {edges[i + 1]}" for i in range(len(edges) - 1)]
    return [f"under {edges[0]}", *between, f"{edges[-1]} or more", "(missing)"]


def segment_code(column, cell):
    text = "" if cell is None or cell != cell else str(cell).strip(" ")
    if not text:
        return len(segment_labels(column)) - 1 if column["has_missing"] else -1
    if column["form"] == "text":
        text = text.lower() if text in ("True", "TRUE", "False", "FALSE") else text
        return column["values"].index(text) if text in column["values"] else -1
    try:
        number = float(text)
    except ValueError:
        return -1
    if column["form"] == "ranges":
        return sum(edge <= number for edge in column["edges"])
    numbers = [float(value) for value in column["values"]]
    return numbers.index(number) if number in numbers else -1


def adjusted(file, q, codes):
    q = clip(q, 1e-6, 1 - 1e-6)
    total = z = log(q / (1 - q))
    for term in file["segments"]["terms"]:
        if any(codes[position] == -1 for position in term["columns"]):
            continue
        cell = 0
        for position in term["columns"]:
            cell = cell * len(segment_labels(file["segment_columns"][position])) + codes[position]
        total += term["shift"][cell] + term["slope"][cell] * z
    return sigmoid(total)


def top_class(file, q, predicted):
    if file["kind"] == "binary":
        return file["classes"][q > 0.5], max(q, 1 - q)
    if file["kind"] == "multiclass":
        return file["classes"][q.index(max(q))], max(q)
    return predicted, q


def by_threshold(file, rule, of_class, q, predicted):
    """Whether the row is selected, and its class. Without a rule, no row is selected."""
    classes, is_binary = file["classes"], file["kind"] == "binary"
    if is_binary:
        name = of_class or classes[1]
        score = q if name == classes[1] else 1 - q
    elif of_class is None:
        name, score = top_class(file, q, predicted)
    else:
        name, score = of_class, q[classes.index(of_class)]
    if rule is not None and score >= rule["value"]:
        return True, name
    return False, classes[1 - classes.index(name)] if is_binary else None


def decided_class(file, q, predicted):
    policy, classes = file["policy"], file["classes"]
    if policy["form"] == "band":
        if policy["flag"] and q >= policy["flag"]["value"]:
            return classes[1]
        return classes[0] if q <= policy["clear"]["value"] else None
    if policy["form"] == "least-cost":
        costs = policy["costs"]
        actions = zip(*costs, strict=True)
        expected = [sum(p * cost for p, cost in zip(q, a, strict=True)) for a in actions]
        tied = min(expected) + 1e-12 * max(map(max, costs))
        return [*classes, None][[e <= tied for e in expected].index(True)]
    top, probability = top_class(file, q, predicted)
    rules = [r for r in policy["rules"] if policy["form"] == "either-class" or r["of_class"] == top]
    return top if rules and probability >= rules[0]["value"] else None


def decisions(file, q, predicted, codes):
    if threshold := file.get("threshold"):
        return by_threshold(file, threshold, threshold["of_class"], q, predicted)[:1]
    if (policy := file.get("policy")) is None:
        return (None,)
    if policy["form"] in ("per-tag", "sets"):
        cuts = {rule["of_class"]: rule["value"] for rule in policy["rules"]}
        by_class = zip(file["classes"], q, strict=True)
        return ([p >= cuts.get(name, cuts.get(None, inf)) for name, p in by_class],)
    if policy["form"] in ("threshold", "per-segment"):
        segment = None
        if policy["form"] == "per-segment" and (code := codes[policy["column"]]) != -1:
            segment = segment_labels(file["segment_columns"][policy["column"]])[code]
        rule = next((rule for rule in policy["rules"] if rule["segment"] == segment), None)
        return by_threshold(file, rule, policy["rules"][0]["of_class"], q, predicted)
    decided = decided_class(file, q, predicted)
    if file["kind"] == "binary":
        return decided == file["classes"][1], decided
    return decided is not None, decided


def apply(file, scores, predicted=None, codes=()):
    """One row's calibrated probability or probabilities, and its decision or None.

    Where a policy decides a class, that comes third. `codes` are those of `segment_code`.
    """
    columns, scale = file["columns"], file["scale"]
    shape, given, logits = file["shape"], file["parameters"], scale == "logit"
    if columns.get("tokens") or not isinstance(scores, list):
        scores = [number_in(scores, columns, scale)]
    if columns.get("normalize"):
        scores = normalized(scores, scale)
    if file["kind"] == "multilabel":
        q = [
            one_score(part["shape"], part["parameters"], clean([s], scale)[0], logits)
            for part, s in zip(given["maps"], scores, strict=True)
        ]
    elif file["kind"] == "multiclass":
        q = several_scores(shape, given, clean(scores, scale), logits)
    else:
        q = one_score(shape, given, clean(scores, scale)[0], logits)
    if file.get("segments"):
        q = adjusted(file, q, codes)
    return q, *decisions(file, q, predicted, codes)
