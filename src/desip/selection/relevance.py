def relevant_features(rows, seed): raise NotImplementedError
