package feed

import (
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"
)

// pageTimeout is the API server's own limit on a request.
const pageTimeout = time.Minute

const maxPageObjects = 500

// Each visits the objects of one consistent list, page by page.
func Each[L runtime.Object, O Object](ctx context.Context, client Client[L], visit func(O)) error {
	_, err := each(ctx, func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return client.List(ctx, options)
	}, visit)
	return err
}

// each also returns the version of the list.
func each[O Object](ctx context.Context, list pager.ListPageFunc, visit func(O)) (version, error) {
	var at version
	limit := int64(maxPageObjects)
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		ctx, cancel := context.WithTimeout(ctx, pageTimeout)
		defer cancel()
		options.Limit = limit
		page, err := list(ctx, options)
		for ; errors.Is(err, errPageTooLarge); page, err = list(ctx, options) {
			options.Limit = max(options.Limit/4, 1)
		}
		limit = min(options.Limit+options.Limit/8+1, maxPageObjects)
		if err == nil && options.Continue == "" {
			at = versionOf(page.(metav1.ListInterface))
		}
		return page, err
	})
	pages.PageBufferSize = 1
	if err := pages.EachListItem(ctx, metav1.ListOptions{}, func(object runtime.Object) error {
		visit(object.(O))
		return nil
	}); err != nil {
		return 0, err
	}
	return at, nil
}
