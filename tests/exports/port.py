"""docs/calibrator-file.md, followed step by step in plain Python."""

from math import exp, log, log1p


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


def clean(row, scale):
    if any(score != score for score in row):
        raise ValueError("missing")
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
    if file["kind"] == "binary":
        top, probability = classes[q > 0.5], max(q, 1 - q)
    elif file["kind"] == "multiclass":
        top, probability = classes[q.index(max(q))], max(q)
    else:
        top, probability = predicted, q
    rules = [r for r in policy["rules"] if policy["form"] == "either-class" or r["of_class"] == top]
    return top if rules and probability >= rules[0]["value"] else None


def apply_to_tags(file, scores):
    scale, parts = file["scale"], zip(file["parameters"]["maps"], scores, strict=True)
    q = [
        one_score(part["shape"], part["parameters"], clean([s], scale)[0], scale == "logit")
        for part, s in parts
    ]
    if file["policy"] is None:
        return q, None
    cuts = {rule["of_class"]: rule["value"] for rule in file["policy"]["rules"]}
    return q, [tag in cuts and p >= cuts[tag] for tag, p in zip(file["classes"], q, strict=True)]


def apply(file, scores, predicted=None):
    """One row's calibrated probability or probabilities, and its decision or None.

    Where a version-2 policy decides a class, that comes third.
    """
    if file["kind"] == "multilabel":
        return apply_to_tags(file, scores)
    row = clean(scores if isinstance(scores, list) else [scores], file["scale"])
    shape, given, logits = file["shape"], file["parameters"], file["scale"] == "logit"
    if file["kind"] == "multiclass":
        q = by_class = several_scores(shape, given, row, logits)
        default = max(q)
    else:
        q = default = one_score(shape, given, row[0], logits)
        by_class = [1 - q, q]
    if file["version"] == 2 and file["policy"]:
        decided = decided_class(file, q, predicted)
        binary = file["kind"] == "binary"
        return q, decided == file["classes"][1] if binary else decided is not None, decided
    if (threshold := file.get("threshold")) is None:
        return q, None
    name = threshold["of_class"]
    score = default if name is None else by_class[file["classes"].index(name)]
    return q, score >= threshold["value"]
