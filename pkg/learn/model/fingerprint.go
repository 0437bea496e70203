package model

import threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"

// Fingerprint returns what identifies the weights that this build learns with a recipe.
func Fingerprint(recipe string) (string, error) {
	e, err := engineFor(&threshv1.Settings{Recipe: recipe}, nil)
	if err != nil {
		return "", err
	}
	return e.fingerprint, nil
}
